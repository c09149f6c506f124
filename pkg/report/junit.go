package report

import (
	"encoding/xml"
	"io"
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a test case for the verdict and one for each finding. What fails is a failure and what
// is unproven an error, so a CI system shows green only for a pass.
func JUnit(w io.Writer, res *result.Result) error {
	suite := junitSuite{Name: "pure"}
	suite.add("verdict", result.Severity(res.Verdict), res.Headline, Facts(res))
	for _, f := range res.Findings {
		suite.add(Label(f), f.Severity, f.Title, Details(f))
	}
	text, err := xml.MarshalIndent(suite, "  ", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+"<testsuites>\n"+string(text)+"\n</testsuites>\n")
	return err
}

func (s *junitSuite) add(name string, severity result.Severity, title string, facts []Fact) {
	lines := []string{record.Escape(title)}
	for _, fact := range facts {
		lines = append(lines, fact.Name+": "+record.Escape(fact.Text))
	}
	c := junitCase{Class: "pure", Name: record.Escape(name)}
	problem := &junitProblem{lines[0], string(severity), strings.Join(lines, "\n")}
	switch severity {
	case result.SeverityFail:
		c.Failure = problem
		s.Failures++
	case result.SeverityUnproven:
		c.Error = problem
		s.Errors++
	default:
		c.Output = problem.Text
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}
