// Package kube pauses persona workloads, and keeps the journal's copy in a Lease.
//
// It uses client-go's dynamic client alone: any typed one would double the size of pure.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/verbose"
)

// workers is how many calls are under way at once. client-go's own limit, five a second, is off.
const workers = 16

// Cluster is the piepa.Layer of the personas' pods.
type Cluster struct {
	// Options has the kubeconfig and the context filled in, so that a restore finds this cluster
	// whatever is current by then.
	Options piepa.Options

	client     dynamic.Interface
	config     *rest.Config
	connectErr error // why there is no client; returned by each call, so that the routes can still be restored
	selector   labels.Selector
}

// New checks the options. It sends nothing.
func New(o piepa.Options) (*Cluster, error) {
	selector, err := labels.Parse(o.Pods.Selector)
	if err != nil {
		return nil, fault.Usagef("piepa.pods.selector: %w", err).
			WithHint("Write it as for kubectl, such as role=persona")
	}
	for _, pattern := range o.Pods.Unmanaged {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fault.Usagef("piepa.pods.unmanaged has %q", pattern).
				WithHint("Write it as deployment/NAMESPACE/NAME, with * for any word")
		}
	}
	if slices.Contains(o.Pods.Namespaces, "") { // to the API, an empty name means all namespaces
		return nil, fault.Usagef("piepa.pods.namespaces has an empty name").WithHint("Name each namespace")
	}
	o.Pods.Namespaces = slices.Compact(slices.Sorted(slices.Values(o.Pods.Namespaces)))
	c := &Cluster{Options: o, selector: selector}
	if err := c.connect(); err != nil {
		c.connectErr = fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return c, nil
}

func (c *Cluster) connect() error {
	pods := &c.Options.Pods
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil
	if files := filepath.SplitList(pods.Kubeconfig); len(files) == 1 {
		rules.ExplicitPath = files[0] // so that a missing file is an error
	} else if len(files) > 1 {
		rules.Precedence = files
	}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules,
		&clientcmd.ConfigOverrides{CurrentContext: pods.Context})
	config, err := loader.ClientConfig()
	if err != nil {
		return err
	}
	if raw, err := loader.RawConfig(); err == nil && len(raw.Contexts) > 0 { // else it runs inside the cluster
		files := rules.GetLoadingPrecedence()
		for i := range files {
			files[i], err = filepath.Abs(files[i])
			if err != nil {
				return err
			}
		}
		pods.Kubeconfig = strings.Join(files, string(filepath.ListSeparator))
		pods.Context = cmp.Or(pods.Context, raw.CurrentContext)
	}
	config.QPS, config.Timeout, config.UserAgent, config.WarningHandler = -1, c.Options.Timeout, "pure", rest.NoWarnings{}
	c.config = config
	c.client, err = dynamic.NewForConfig(config)
	return err
}

// endpoint is the API of one kind in one namespace.
type endpoint = dynamic.ResourceInterface

// call makes one request, and says what to do about one that is not allowed.
func call[T any](c *Cluster, kind, namespace string, do func(endpoint) (T, error)) (result T, err error) {
	if c.connectErr != nil {
		return result, c.connectErr
	}
	result, err = do(c.client.Resource(resourceOf(kind)).Namespace(namespace))
	verbose.Log("cluster request", "kind", kind, "namespace", namespace, "ok", err == nil)
	if apierrors.IsForbidden(err) {
		err = &fault.Refusal{Gate: "permission", Figures: err.Error(), Hint: hintRole}
	}
	return result, err
}

const hintRole = "Bind the Role in deploy/piepa-role.yaml to this user, in every persona namespace"

func (c *Cluster) get(ctx context.Context, kind, namespace, name string) (object, error) {
	u, err := call(c, kind, namespace, func(r endpoint) (*unstructured.Unstructured, error) {
		return r.Get(ctx, name, meta.GetOptions{})
	})
	return object{u}, err
}

func (c *Cluster) patch(ctx context.Context, o object, body any, dryRun []string, subresource ...string) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	_, err = call(c, o.GetKind(), o.GetNamespace(), func(r endpoint) (*unstructured.Unstructured, error) {
		return r.Patch(ctx, o.GetName(), types.MergePatchType, text, meta.PatchOptions{DryRun: dryRun}, subresource...)
	})
	return err
}

// list returns the objects of some kinds in some namespaces, in that order. It polls where others
// would watch, since an older etcd cannot serve every watch.
func (c *Cluster) list(ctx context.Context, namespaces []string, kinds ...string) ([]object, error) {
	lists := make([][]object, len(kinds)*len(namespaces))
	errs := inParallel(len(lists), func(i int) error {
		kind, namespace := kinds[i/len(namespaces)], namespaces[i%len(namespaces)]
		list, err := call(c, kind, namespace, func(r endpoint) (*unstructured.UnstructuredList, error) {
			return r.List(ctx, meta.ListOptions{})
		})
		if err == nil {
			for n := range list.Items {
				lists[i] = append(lists[i], object{&list.Items[n]})
			}
		} else if slices.Contains(customKinds, kind) && apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	if err := cmp.Or(errs...); err != nil {
		if _, refused := errors.AsType[*fault.Refusal](err); !refused {
			err = fmt.Errorf("cluster: %w", err)
		}
		return nil, err
	}
	return slices.Concat(lists...), nil
}

// inParallel calls do for 0 to n-1, some at once, and returns their errors.
func inParallel(n int, do func(i int) error) []error {
	errs := make([]error, n)
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error {
			errs[i] = do(i)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}
