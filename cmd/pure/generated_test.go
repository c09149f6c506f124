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
		b.WriteString("| Cause | Remedy | Listed by `exclusions` |\n|---|---|---|\n")
		for _, c := range cause.All {
			row(b, "`"+c.ID+"`", c.Remedy, map[bool]string{true: "yes"}[c.Exclude])
		}
	},
	"commands": writeCommands,
}

func row(b *strings.Builder, cells ...string) {
	for _, cell := range cells {
		b.WriteString("| " + strings.NewReplacer("|", `\|`, "<", `\<`).Replace(cell) + " ")
	}
	b.WriteString("|\n")
}

// writeCommands lists the commands, and then each flag once with the commands that take it.
func writeCommands(b *strings.Builder) {
	type described struct{ flag, usage string }
	takenBy := map[described][]string{}
	b.WriteString("| Command | Does |\n|---|---|\n")
	for _, cmd := range visibleCommands(newRoot(&env.Env{Clock: time.Now})) {
		name := "every command"
		if cmd.HasParent() {
			name = strings.TrimPrefix(cmd.CommandPath(), "pure ")
			row(b, "`"+strings.TrimSuffix(cmd.UseLine(), " [flags]")+"`", cmd.Short)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(f)
			if f.NoOptDefVal != "" {
				value = ""
			} else if strings.Contains(value, "|") {
				value = "CHOICE" // the usage lists the choices
			}
			if !f.Hidden {
				key := described{strings.TrimSpace("--" + f.Name + " " + value), usage + defaultOf(f)}
				takenBy[key] = append(takenBy[key], name)
			}
		})
	}
	b.WriteString("\n| Flag | Of | Does |\n|---|---|---|\n")
	byText := func(x, y described) int { return strings.Compare(x.flag+" "+x.usage, y.flag+" "+y.usage) }
	for _, key := range slices.SortedFunc(maps.Keys(takenBy), byText) {
		row(b, "`"+key.flag+"`", strings.Join(takenBy[key], ", "), key.usage)
	}
}

func visibleCommands(cmd *cobra.Command) []*cobra.Command {
	if cmd.Hidden {
		return nil
	}
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, visibleCommands(child)...)
	}
	return all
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
