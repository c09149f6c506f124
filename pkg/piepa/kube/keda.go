package kube

import (
	"slices"
	"strconv"
	"strings"

	"pure.example/pure/pkg/piepa"
)

const (
	// kedaPaused stops KEDA and leaves the replica count, which is what a restore needs.
	kedaPaused = "autoscaling.keda.sh/paused"
	// kedaReplicas overrides kedaPaused: KEDA sets that count itself, before the journal has the real one.
	kedaReplicas = "autoscaling.keda.sh/paused-replicas"

	pauseKEDA = "with " + kedaPaused + `: "true" for the test`
)

func pausedInKEDA(o object) bool {
	paused, _ := strconv.ParseBool(o.GetAnnotations()[kedaPaused])
	return paused
}

// kedaObstacle says why an autoscaler of KEDA's keeps its workload from being paused and restored, or
// returns "".
func kedaObstacle(s object) string {
	count, held := s.GetAnnotations()[kedaReplicas]
	switch ref := s.owner(); {
	case s.GetKind() == kindScaled && held:
		return "KEDA holds it at " + count + ", so its own size is unknown; remove " + kedaReplicas +
			", wait for its pods, and annotate its ScaledObject " + pauseKEDA
	case s.GetKind() == kindScaled && !pausedInKEDA(s):
		return "KEDA would wake it; annotate its ScaledObject " + pauseKEDA
	case s.GetKind() == kindHPA && (strings.HasPrefix(s.GetName(), "keda-hpa-") || ref != nil && ref.Kind == kindScaled):
		return "KEDA still has an autoscaler for it; annotate its ScaledObject " + pauseKEDA + ", which needs KEDA 2.12"
	}
	return ""
}

// heldAtZero reports whether KEDA keeps a workload down, whatever size it is given.
func (n *inventory) heldAtZero(o object) bool {
	return slices.ContainsFunc(n.scalers,
		func(s object) bool { return targets(s, o) && s.GetAnnotations()[kedaReplicas] == "0" })
}

// unpausedScaledJobs returns the ScaledJobs that may start a persona's Job at any time.
func (c *Cluster) unpausedScaledJobs(n *inventory) (findings []piepa.Finding) {
	for _, o := range n.scaledJobs {
		if o.matches(c.selector) && !pausedInKEDA(o) {
			findings = append(findings,
				piepa.Finding{Item: o.item(), Problem: "KEDA would start its Jobs; annotate it " + pauseKEDA})
		}
	}
	return findings
}

// ownedByPausedScaledJob reports whether a Job's owner will start no other.
func (n *inventory) ownedByPausedScaledJob(job object) bool {
	ref := job.owner()
	return ref != nil &&
		slices.ContainsFunc(n.scaledJobs, func(o object) bool { return o.GetUID() == ref.UID && pausedInKEDA(o) })
}
