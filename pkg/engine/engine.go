// Package engine holds the k6 and Playwright scripts that replay a plan, and judges the load that they
// report. The scripts read the URLs as data, so no URL can become code.
package engine

import (
	"bytes"
	_ "embed"
	"strconv"

	"pure.example/pure/pkg/plan"
)

var (
	//go:embed k6.js
	k6 []byte
	//go:embed playwright.mjs
	playwright []byte
	//go:embed testrun.yaml
	testRun []byte
)

// Scripts returns the files that go into a plan's folder.
func Scripts(runners int) []plan.File {
	return []plan.File{
		{Name: "k6.js", Data: k6},
		{Name: "playwright.mjs", Data: playwright},
		{
			Name: "testrun.yaml",
			Data: bytes.Replace(testRun, []byte("parallelism: 1"), []byte("parallelism: "+strconv.Itoa(runners)), 1),
		},
	}
}
