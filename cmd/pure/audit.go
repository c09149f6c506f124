package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

func newAudit(e *env.Env) *cobra.Command {
	var allScopes bool
	list := &cobra.Command{
		Use:     "list",
		Short:   "List this scope's audit trail, oldest first",
		Example: `  pure audit list | jq -c 'select(.flags)'`,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return stage.AuditList(e, allScopes) },
	}
	list.Flags().BoolVar(&allScopes, "all-scopes", false, "list the entries of every scope")

	var head string
	verify := &cobra.Command{
		Use:     "verify",
		Short:   "Check the store's structure, the audit trail's hash chain and every snapshot",
		Example: `  pure audit verify --head "$(jq -r .audit_head.hash run/receipt.json)"`,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return stage.AuditVerify(e, head) },
	}
	verify.Flags().StringVar(&head, "head", "", "the `HASH` of an earlier head, which the trail must still hold")
	return group("audit", "Read and check the audit trail", listFlags(list, e), verify)
}
