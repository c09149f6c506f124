package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

func newCA(e *env.Env) *cobra.Command {
	var save string
	cmd := &cobra.Command{
		Use:   "ca [URL…]",
		Short: "Find the CA that the firewall signs with",
		Long: `Find the CA that the firewall signs sound sites with, in the chains that it sends and in this
machine's trust store, and show its fingerprint. Without a URL it makes handshakes with example.com
and www.iana.org. The firewall's path is chosen as for check.`,
		Example: `  pure ca --proxy http://fw:8080 --save fw-ca.pem`,
		RunE:    func(cmd *cobra.Command, urls []string) error { return stage.FindCA(cmd.Context(), e, urls, save) },
	}
	cmd.Flags().StringVar(&save, "save", "", "write the CA and its issuers to `FILE`, as PEM")
	pathFlags(cmd, "dut", "pvp")
	return cmd
}
