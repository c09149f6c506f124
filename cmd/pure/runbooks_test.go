package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

// runbook is one section of the manual, in a folder and an internet of its own.
type runbook struct {
	t      *testing.T
	net    *lab.Internet
	env    []string
	blocks map[string][]string // by language
	ran    map[int]bool
}

// runbooks holds, by heading, what the operator does around a section's blocks.
var runbooks = map[string]func(*runbook){
	"All your sites": func(r *runbook) {
		r.block(0, 0)
		r.holds("report.html", `data-verdict="pass"`)
	},
	"Check it": func(r *runbook) {
		r.env = append(r.env, "PURE_DUT_CA=")
		r.sh("rm fw-ca.pem", 0)
		r.shows(r.block(0, 0))
		r.holds("fw-ca.pem", r.read("dut-ca.pem"))
	},
	"Check them all": func(r *runbook) {
		r.net.DUT.Set("a.test", lab.Rule{Action: lab.Block})
		r.shows(r.block(0, 0))
		r.holds("report.html", "The firewall blocks")
	},
	"Exclusions": func(r *runbook) {
		log := "Generate Time,Source address,Proxy Type,Server Name Indication,Error Index,Error\n"
		for client := range 10 {
			start := fmt.Sprintf("2026/10/19 08:00:00,10.1.1.%d,Forward,", client+1)
			log += start + "b.test,None,\n" + start + "a.test,Certificate,Received fatal alert UnknownCA from client\n"
		}
		r.write("decryption.log", log)
		r.block(0, 0)
		r.holds("no-decrypt.txt", "a.test/")
		r.block(1, 5)
		r.net.DUT.Set("a.test", lab.Rule{Action: lab.Bypass})
		r.shows(r.block(1, 0))
	},
	"History": func(r *runbook) {
		r.sh("pure pvi urls.txt --save candidates.ndjson", 0)
		r.block(0, 0)
		r.env = append(r.env, "NOW=2026-10-21T12:00:00Z")
		r.net.DUT.Set("a.test", lab.Rule{Action: lab.Block})
		r.block(0, 0)
		r.holds("stdout", "fail blocked")
		r.holds("pure.prom", `verdict="fail"} 1`)
	},
	"Added delay": func(r *runbook) {
		r.env = append(r.env, "PURE_COST_SITE_RATE=100", "PURE_COST_PAIRS=2")
		r.sh("gzip <logs/access.log >fw.log.gz", 0)
		r.net.DUT.Set("*", lab.Rule{Latency: 150 * time.Millisecond})
		r.block(0, 5) // over its budget
		r.holds("stdout", `"added_ms":`)
	},
	"First ten minutes on a laptop": func(r *runbook) {
		r.block(0, 0)
		r.write("pure.yaml", r.read("pure.yaml")+r.blocks["yaml"][0])
		r.block(1, 0)
		r.holds("checked.ndjson", `"outcome":"ok"`)
		r.holds("report.html", "https://a.test/news")
	},
	"Nightly cron": func(r *runbook) {
		r.block(0, 0)
		if mail := r.block(1, 0); mail != "" {
			r.t.Errorf("a good night makes cron mail this:\n%s", mail)
		}
		r.holds("seen.ndjson", "a.test")
		r.net.DUT.Set("a.test", lab.Rule{Action: lab.Block})
		if mail := r.block(1, 5); mail == "" {
			r.t.Error("a regression gives cron nothing to mail")
		}
		r.holds("changes.csv", "blocked")
	},
	"Before and after an upgrade": func(r *runbook) {
		r.block(0, 0)
		r.block(1, 0)
		r.net.DUT.Set("a.test", lab.Rule{Action: lab.Bypass})
		r.shows(r.block(1, 5))
		r.holds("stdout", "bypassed")
		// Over the issue ratio, pvp exits 3.
		r.net.DUT.Set("b.test", lab.Rule{Action: lab.Block})
		r.net.DUT.Set("c.test", lab.Rule{Action: lab.Block})
		r.block(1, 5)
		r.holds("stdout", "blocked")
		r.holds("upgrade.html", "The firewall blocks")
	},
	"Replay your sites": func(r *runbook) {
		r.sh("pure discover logs | pure pvi | pure pvp --save checked.ndjson", 0)
		r.shows(r.block(0, 0))
		// A short plan, and a k6 that does not ask for an armed one.
		r.sh("pure plan checked.ndjson --mode lab --duration 1s --out run; printf '#!/bin/sh\\nsleep 1\\n' >bin/k6", 0)
		r.block(1, 0)
		r.holds("run/report.html", "The test is valid")
	},
	"Verify, export and sign": func(r *runbook) {
		r.sh("pure plan urls.txt --mode lab --out run", 0)
		id := regexp.MustCompile(`"id": "sha256:(\w{12})`).FindStringSubmatch(r.read("run/plan.json"))[1]
		r.blocks["sh"][0] = strings.Replace(r.blocks["sh"][0], "3f9a1c", id, 1)
		r.block(0, 0)
		r.holds("again/SHA256SUMS", r.read("run/SHA256SUMS"))
	},
	"Proving decryption": func(r *runbook) {
		r.sh("pure discover logs --top 2", 0)
		r.shows(r.block(0, 0))
		r.net.DUT.Set("b.test", lab.Rule{Action: lab.Bypass})
		r.block(0, 5)
	},
	"Find the URLs": func(r *runbook) { r.shows(r.block(0, 0)) },
	"Logs": func(r *runbook) {
		r.write("pure.yaml", r.blocks["yaml"][0])
		r.sh("echo BOX 1792400400 10.1.1.1 Nope http://b.test/ | pure discover --min-clients 1", 0)
		r.holds("stdout", "never allowed")
	},
	"HAR files": func(r *runbook) {
		r.block(0, 0)
		r.holds("stdout", `"verdict":"both"`)
		r.holds("clean.har", `"https://a.test/news"`)
	},
	"The catalog": func(r *runbook) {
		r.sh("pure discover logs", 0)
		r.block(0, 0)
		r.holds("stdout", "https://a.test/\n{")
		r.holds("stdout", `"verdict":"both"`)
	},
	"The store": func(r *runbook) {
		r.sh("pure discover logs --top 1; pure discover logs", 0)
		r.env = append(r.env, "NOW=2030-01-01T00:00:00Z")
		r.block(0, 0)
		r.holds("stdout", " 1 stored item")
	},
	"A damaged store": func(r *runbook) {
		// The first meta page goes, and the second still leads to the data.
		r.sh("pure discover logs; pure discover urls.txt; "+
			"dd if=/dev/zero of=state/pure/pure.db bs=64 count=1 conv=notrunc", 0)
		r.sh("pure audit verify", 1)
		r.block(0, 0)
		r.sh("mv salvaged/* state/pure; pure catalog", 0)
		r.holds("stdout", "a.test")
	},
	"A production window, with a bench": func(r *runbook) {
		r.env = append(r.env, "PURE_PIEPA_ABSENT=no bench")
		r.blocks["sh"][0] = strings.Replace(r.blocks["sh"][0], "--duration 10m", "--duration 1s", 1)
		r.block(0, 0)
		r.block(1, 0)
		r.holds("k6.args", "run run/k6.js")
		r.holds("run/result.json", `"verdict": "valid"`)
		r.holds("run/report.html", "The test is valid")
		r.block(2, 0)
		r.net.DUT.Set("a.test", lab.Rule{Action: lab.Bypass})
		r.block(1, 5)
		r.holds("run/result.json", `"verdict": "invalid"`)
		r.lacks("run/armed.json", "state/pure/piepa.json")
	},
	"Recovery after exit 4": func(r *runbook) {
		const journal = "state/pure/piepa.json"
		r.env = append(r.env, "PURE_PIEPA_ABSENT=no bench")
		r.sh("pure pvi urls.txt | pure pvp | pure plan --out run | pure piepa apply", 0)
		whole := r.read(journal)
		r.write(journal, whole[:len(whole)/2])
		r.block(0, 4)
		r.write(journal, whole)
		r.block(0, 0)
		r.lacks("run/armed.json", journal)

		r.sh("pure piepa apply run && cp "+journal+" . && rm -r state", 0)
		r.holds("run/armed.json", "a.test")
		r.block(1, 0)
		r.lacks("run/armed.json")
	},
	"Air-gapped": func(r *runbook) {
		r.env = append(r.env, "NOW=2030-01-01T00:00:00Z")
		r.block(0, 0)
		r.holds("run/plan.json", "stale-list-acknowledged")
		r.env = append(r.env, "NOW="+today)
		r.write("top-1m.csv", "1,first.test\n2,second.test\n")
		r.block(1, 0)
		r.holds("run/targets.json", "second.test")
		if got := r.net.Origin.Requests(); len(got) > 0 {
			r.t.Errorf("requested %v", got)
		}
	},
	"CI": func(r *runbook) {
		r.write("pure.yaml", r.blocks["yaml"][0])
		r.block(0, 0)
		r.holds("report.html", "https://a.test/")
		// One URL in six is under the issue ratio, so only the rule fails the job.
		r.net.DUT.Set("a.test", lab.Rule{Action: lab.Block})
		r.block(0, 5)
		r.holds("checked.ndjson", `"violation"`)
		r.holds("report.html", "The firewall blocks")
	},
}

func TestRunbooks(t *testing.T) {
	sections := map[string]map[string][]string{}
	for _, page := range manualPages(t) {
		maps.Copy(sections, lab.Blocks(page))
	}
	for heading, follow := range runbooks {
		t.Run(heading, func(t *testing.T) {
			t.Parallel()
			blocks := sections[heading]
			if blocks == nil {
				t.Fatal("no page has this heading")
			}
			r := newRunbook(t, blocks)
			follow(r)
			if len(r.ran) != len(r.blocks["sh"]) {
				t.Errorf("ran %d of %d blocks", len(r.ran), len(r.blocks["sh"]))
			}
		})
	}
}

func newRunbook(t *testing.T, blocks map[string][]string) *runbook {
	n := lab.Start(t.TempDir())
	t.Cleanup(n.Close)
	r := &runbook{t: t, net: n, blocks: blocks, ran: map[int]bool{}}
	// Variables beat the page's pure.yaml, so its made-up firewall is never dialled.
	r.env = []string{
		"PATH=" + r.path("bin") + ":" + os.Getenv("PATH"),
		"HOME=" + n.Dir, "XDG_STATE_HOME=" + r.path("state"), "NOW=" + today,
		"PURE_ALLOW_NETS=127.0.0.0/8", "PURE_CA_FILE=" + n.OriginCA,
		"PURE_EGRESS_PROXY=" + n.Egress.URL, "PURE_EGRESS_RESOLVER=" + n.Resolver.Addr,
		"PURE_DUT_PROXY=" + n.DUT.URL, "PURE_DUT_RESOLVER=" + n.Resolver.Addr, "PURE_DUT_CA=" + n.DUTCA,
	}
	// The shell writes the stand-in k6: a fork of this process could hold it open, and so "busy".
	r.sh(
		`mkdir bin logs; printf '#!/bin/sh\ntest -e run/armed.json && echo "$@" >k6.args && sleep 1\n' >bin/k6; `+
			`chmod +x bin/k6`,
		0,
	)
	var urls, log strings.Builder
	for _, name := range "abcdef" {
		fmt.Fprintf(&urls, "%c.test\n", name)
		for client := range 10 {
			fmt.Fprintf(&log, "1792411200.000 5 10.0.0.%d TCP_TUNNEL/200 900 CONNECT %c.test:443 - HIER_DIRECT/192.0.2.1 -\n",
				client+1, name)
		}
	}
	r.write("fw-ca.pem", r.read("dut-ca.pem"))
	r.write("urls.txt", urls.String())
	r.write("session.har", `{"log":{"entries":[{"startedDateTime":"`+today+`",
		"request":{"method":"GET","url":"https://a.test/news?token=hunter2"},"response":{"status":200}}]}}`)
	r.write("logs/access.log", log.String())
	return r
}

// block runs the section's sh block number i, like sh.
func (r *runbook) block(i, exit int) string {
	r.t.Helper()
	r.ran[i] = true
	return r.sh(strings.ReplaceAll(r.blocks["sh"][i], "http://fw:8080", r.net.DUT.URL), exit)
}

// sh runs a script, wants that exit code, leaves its output in the file stdout and returns its standard error.
func (r *runbook) sh(script string, want int) string {
	r.t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.net.Dir, r.env, &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		r.t.Fatal(err)
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		r.t.Fatalf("%s\nexited %d, want %d:\n%s", script, got, want, stderr.String())
	}
	r.write("stdout", stdout.String())
	return stderr.String()
}

// varying finds what differs from run to run: a snapshot's id, a time, and so the width of a column.
var varying = regexp.MustCompile(`\b[0-9a-f]{12}\b|\d+ ms| +`)

// shows wants each line of the section's sample output, up to any ellipsis, in what the last script printed.
func (r *runbook) shows(stderr string) {
	r.t.Helper()
	printed := r.read("stdout") + stderr
	steady := varying.ReplaceAllString(printed, "")
	for line := range strings.Lines(r.blocks["text"][0]) {
		line, _, _ = strings.Cut(line, "…")
		if !strings.Contains(steady, varying.ReplaceAllString(line, "")) {
			r.t.Errorf("the manual shows %q, which is not in:\n%.3000s", line, printed)
		}
	}
}

func (r *runbook) path(name string) string { return filepath.Join(r.net.Dir, name) }

func (r *runbook) write(name, text string) { lab.WriteFile(r.net.Dir, name, text) }

func (r *runbook) read(name string) string {
	r.t.Helper()
	text, err := os.ReadFile(r.path(name))
	if err != nil {
		r.t.Fatal(err)
	}
	return string(text)
}

func (r *runbook) holds(name, want string) {
	r.t.Helper()
	if text := r.read(name); !strings.Contains(text, want) {
		r.t.Errorf("%s lacks %q:\n%.2000s", name, want, text)
	}
}

func (r *runbook) lacks(names ...string) {
	r.t.Helper()
	for _, name := range names {
		if _, err := os.Stat(r.path(name)); !errors.Is(err, os.ErrNotExist) {
			r.t.Errorf("%s is still there", name)
		}
	}
}
