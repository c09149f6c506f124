package config

import (
	"testing"

	"pure.example/pure/pkg/netpath"
)

func TestBypassPathSendsCredentialsOnlyToTheSameHost(t *testing.T) {
	c := Config{DUT: netpath.Options{Proxy: "http://fw:8080", ProxyUser: "ann", Resolver: "10.0.0.53:53"}}
	if _, set := c.BypassPath(); set {
		t.Error("an empty section is a path")
	}
	for proxy, user := range map[string]string{
		"http://fw:8081": "ann", "FW:8081": "ann", "http://other:8080": "", "other:8080": "",
	} {
		c.Bypass.Proxy = proxy
		if o, set := c.BypassPath(); !set || o.ProxyUser != user || o.Resolver != c.DUT.Resolver {
			t.Errorf("%s: %+v", proxy, o)
		}
	}
}
