package record

// Traits says how later stages treat what a stage wrote.
type Traits struct {
	Visits   bool // it follows redirects, so its skip may be about another URL than the record's
	Selects  bool // it writes only some of its input, so a shard may be missing after it
	MustPass bool // if it ended with an error, no test may use its records
}

var traits = map[string]Traits{}

// DefineStage gives a stage its traits, and returns its name. Call it to initialise a package's variable.
func DefineStage(name string, t Traits) string {
	traits[name] = t
	return name
}

// TraitsOf returns the traits of the stage that a skip or a trail names. An unknown stage has none.
func TraitsOf(stage string) Traits { return traits[stage] }

// The stages, as they are named in skips, trails and the audit trail.
var (
	StageDiscover    = DefineStage("discover", Traits{})
	StageSanitizeHAR = DefineStage("sanitize-har", Traits{})
	StageCatalog     = DefineStage("catalog", Traits{Selects: true})
	StagePVI         = DefineStage("pvi", Traits{Visits: true})
	StagePVP         = DefineStage("pvp", Traits{Visits: true, MustPass: true})
	StageCheck       = DefineStage("check", Traits{MustPass: true}) // typed URLs stay out of the catalog
	StageCost        = DefineStage("cost", Traits{})
	StageProbe       = DefineStage("probe-decrypt", Traits{MustPass: true})
	StagePlan        = DefineStage("plan", Traits{Selects: true})
)
