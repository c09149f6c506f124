package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/sources/logs"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

// generators writes the parts of the manual that the code knows, by the name in their comment.
var generators = map[string]func(*strings.Builder){
	"vendors": func(b *strings.Builder) { fmt.Fprintln(b, logs.Vendors()+".") },
	"config":  func(b *strings.Builder) { fmt.Fprintf(b, "```yaml\n%s```\n", config.Template) },
	"checks": func(b *strings.Builder) {
		b.WriteString("| Check | Cause | Remedy |\n|---|---|---|\n")
		for _, c := range check.All {
			row(b, "`"+c.ID+"`", "", c.Remedy)
			for _, name := range slices.Sorted(maps.Keys(c.ByCause)) {
				if remedy := c.ByCause[name].Remedy; remedy != c.Remedy {
					row(b, "", "`"+name+"`", remedy)
				}
			}
		}
	},
	"causes": func(b *strings.Builder) {
		b.WriteString("| Cause | Remedy |\n|---|---|\n")
		for _, c := range cause.All {
			row(b, "`"+c.ID+"`", c.Remedy)
		}
	},
	"commands": func(b *strings.Builder) { writeCommand(b, newRoot(&env.Env{Clock: time.Now})) },
}

func row(b *strings.Builder, cells ...string) {
	for _, cell := range cells {
		b.WriteString("| " + strings.NewReplacer("|", `\|`, "<", `\<`).Replace(cell) + " ")
	}
	b.WriteString("|\n")
}

func writeCommand(b *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	fmt.Fprintf(b, "## %s\n\n`%s`: %s\n\n", cmd.CommandPath(), strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
	if cmd.HasAvailableLocalFlags() {
		b.WriteString("| Flag | Does |\n|---|---|\n")
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(f)
			if f.NoOptDefVal != "" {
				value = ""
			}
			if !f.Hidden {
				row(b, "`"+strings.TrimSpace("--"+f.Name+" "+value)+"`", usage+defaultOf(f))
			}
		})
		b.WriteString("\n")
	}
	for _, child := range cmd.Commands() {
		writeCommand(b, child)
	}
}

func defaultOf(f *pflag.Flag) string {
	if slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		return ""
	}
	return " (default " + f.DefValue + ")"
}

func TestManualIsCurrent(t *testing.T) {
	part, unused := regexp.MustCompile(`(?s)<!-- generated: (\w+) -->\n.*?<!-- end -->`), maps.Clone(generators)
	for _, page := range manualPages(t) {
		text := readPage(t, page)
		current := part.ReplaceAllStringFunc(text, func(old string) string {
			var b strings.Builder
			name := part.FindStringSubmatch(old)[1]
			generators[name](&b)
			delete(unused, name)
			return "<!-- generated: " + name + " -->\n\n" + strings.TrimSpace(b.String()) + "\n\n<!-- end -->"
		})
		if current != text && !*update {
			t.Errorf("%s is out of date: run make docs", page)
		} else if current != text && os.WriteFile(page, []byte(current), 0o600) != nil {
			t.Errorf("cannot write %s", page)
		}
	}
	if len(unused) > 0 {
		t.Errorf("no page has the parts %v", slices.Sorted(maps.Keys(unused)))
	}
}
