package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/sources/lists"
)

// version is set by the Makefile. After `go install`, the module's version stands in.
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func newVersion(e *env.Env) *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Name the build, its store format and its embedded list",
		Example:           "  pure version",
		Args:              cobra.NoArgs,
		PersistentPreRunE: withoutConfig(e),
		RunE: func(*cobra.Command, []string) error {
			list := lists.Embedded().List
			return e.Printf("pure %s, %s, %s/%s\nstore format %d\nembedded list: %s %s of %s\n",
				buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH, store.Format, list.Name, list.ID, list.Date)
		},
	}
}
