package stage

import (
	"os"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// Init writes a commented config to file, or to standard output for "-". It replaces nothing.
func Init(e *env.Env, file string) error {
	if file == "-" {
		return e.Printf("%s", config.Template)
	}
	if _, err := os.Lstat(file); err == nil {
		return fault.Usagef("%s is there already", file).
			WithHint("Name another file, or see every key with `pure init -`")
	}
	if err := platform.WriteFile(file, []byte(config.Template)); err != nil {
		return err
	}
	term.Say(e.Stderr, "init: wrote %s; name the firewall under dut, then run `pure doctor`", file)
	return nil
}
