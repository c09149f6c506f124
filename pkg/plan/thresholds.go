package plan

// Thresholds are the limits beyond which the firewall counts as overloaded.
type Thresholds struct {
	MaxFailed     float64 `json:"max_failed"`      // the share of requests that failed or were not started
	MaxSlowdownMS float64 `json:"max_slowdown_ms"` // of the 95th percentile, over that of the checks
}

// Thresholds returns the thresholds that the options set.
func (o Options) Thresholds() Thresholds {
	return Thresholds{MaxFailed: o.MaxFailed, MaxSlowdownMS: o.MaxSlowdown.Seconds() * 1000}
}

// ThresholdsOrDefaults returns the plan's thresholds, or the defaults if it names none.
func (m *Manifest) ThresholdsOrDefaults() Thresholds {
	if m.Thresholds == nil {
		return Defaults().Thresholds()
	}
	return *m.Thresholds
}
