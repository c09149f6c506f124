package kube

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of object that this package uses.
const (
	kindDeployment  = "Deployment"
	kindStatefulSet = "StatefulSet"
	kindReplicaSet  = "ReplicaSet"
	kindDaemonSet   = "DaemonSet"
	kindJob         = "Job"
	kindCronJob     = "CronJob"
	kindPod         = "Pod"
	kindHPA         = "HorizontalPodAutoscaler"
	kindScaled      = "ScaledObject"
	kindScaledJob   = "ScaledJob"
	kindRollout     = "Rollout"
	kindLease       = "Lease"
	kindTestRun     = "TestRun"
	kindConfigMap   = "ConfigMap"
	kindSecret      = "Secret"
	kindReview      = "SelfSubjectAccessReview"
)

// workloadKinds is in the order of pausing: a CronJob before the Jobs that it starts.
var workloadKinds = []string{
	kindCronJob, kindJob, kindDaemonSet, kindDeployment, kindRollout, kindStatefulSet, kindReplicaSet,
}

// customKinds exist only where KEDA or Argo Rollouts is installed.
var customKinds = []string{kindScaled, kindScaledJob, kindRollout}

func resourceOf(kind string) schema.GroupVersionResource {
	r := schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: strings.ToLower(kind) + "s"}
	switch kind {
	case kindTestRun:
		r.Group, r.Version = "k6.io", "v1alpha1"
	case kindPod, kindConfigMap, kindSecret:
		r.Group = ""
	case kindJob, kindCronJob:
		r.Group = "batch"
	case kindHPA:
		r.Group, r.Version = "autoscaling", "v2"
	case kindRollout:
		r.Group, r.Version = "argoproj.io", "v1alpha1"
	case kindScaled, kindScaledJob:
		r.Group, r.Version = "keda.sh", "v1alpha1"
	case kindLease:
		r.Group = "coordination.k8s.io"
	case kindReview:
		r.Group = "authorization.k8s.io"
	}
	return r
}
