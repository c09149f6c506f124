package lab

import (
	"bufio"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

// Labels that make the stand-in kubelet misbehave for a pod, until they are removed.
const (
	LabelStuck   = "stuck"   // it never finishes terminating
	LabelUnready = "unready" // it never starts
)

// kubelet binds, starts and ends pods. No process runs in them.
func (c *Cluster) kubelet() {
	for ; ; time.Sleep(100 * time.Millisecond) {
		list, err := c.Call(http.MethodGet, "/api/v1/pods", "")
		if err != nil {
			continue
		}
		for _, pod := range gjson.Get(list, "items").Array() {
			go c.tend(pod)
		}
		response, err := c.request(http.MethodGet,
			"/api/v1/pods?watch=1&resourceVersion="+gjson.Get(list, "metadata.resourceVersion").Str, "")
		if err != nil {
			continue
		}
		for events := bufio.NewScanner(response.Body); events.Scan(); {
			if event := gjson.Parse(events.Text()); event.Get("type").Str != "DELETED" {
				go c.tend(event.Get("object"))
			}
		}
		_ = response.Body.Close()
	}
}

// tend takes a pod one step on. A call that fails has met a newer pod, whose event follows.
func (c *Cluster) tend(pod gjson.Result) {
	meta := pod.Get("metadata")
	name, uid := meta.Get("name").Str, meta.Get("uid").Str
	path := fmt.Sprintf("/api/v1/namespaces/%s/pods/%s", meta.Get("namespace").Str, name)
	switch {
	case meta.Get("deletionTimestamp").Exists():
		if !meta.Get("labels."+LabelStuck).Exists() && meta.Get("deletionGracePeriodSeconds").Int() > 0 {
			_, _ = c.Call(http.MethodDelete, path, fmt.Sprintf(`{"gracePeriodSeconds":0,"preconditions":{"uid":%q}}`, uid))
		}
	case !pod.Get("spec.nodeName").Exists():
		_, _ = c.Call(http.MethodPost, path+"/binding",
			fmt.Sprintf(`{"metadata":{"name":%q,"uid":%q},"target":{"name":"n1"}}`, name, uid))
	case pod.Get("status.phase").Str == "Pending" && !meta.Get("labels."+LabelUnready).Exists():
		_, _ = c.Call(http.MethodPatch, path+"/status",
			`{"status":{"phase":"Running","podIP":"10.244.0.2","conditions":[{"type":"Ready","status":"True"}]}}`)
	}
}
