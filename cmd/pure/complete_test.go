package main

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
)

func TestCompletionsAreCurrent(t *testing.T) {
	files := map[string]string{"bash": "pure.bash", "zsh": "_pure", "fish": "pure.fish", "powershell": "pure.ps1"}
	for shell, file := range files {
		var made bytes.Buffer
		root := newRoot(&env.Env{})
		root.SetOut(&made)
		root.SetArgs([]string{"completion", shell})
		if err := root.Execute(); err != nil {
			t.Fatal(err)
		}
		if kept, err := os.ReadFile("../../completions/" + file); err != nil || !bytes.Equal(kept, made.Bytes()) {
			t.Errorf("completions/%s is out of date (%v): run make completions", file, err)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !cmd.Hidden && !cmd.HasSubCommands() && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check(newRoot(&env.Env{}))
}
