package app

import (
	"os"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
)

// Init writes a commented config to file, or to standard output for "-". It replaces nothing.
func (a *App) Init(file string) error {
	if file == "-" {
		return a.Printf("%s", config.Template)
	}
	if _, err := os.Lstat(file); err == nil {
		return fault.Usagef("%s is there already", file).
			WithHint("Name another file, or see every key with `pure init -`")
	}
	if err := writeBytes(file, []byte(config.Template)); err != nil {
		return err
	}
	term.Say(a.Stderr, "init: wrote %s; name the firewall under dut, then run `pure doctor`", file)
	return nil
}
