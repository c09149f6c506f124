package lab

import (
	"os"
	"regexp"
	"strings"
)

// Blocks returns the code blocks of a Markdown page: by heading, then by language.
func Blocks(page string) map[string]map[string][]string {
	sections := map[string]map[string][]string{}
	for _, section := range strings.Split(string(must(os.ReadFile(page))), "\n## ")[1:] {
		heading, _, _ := strings.Cut(section, "\n")
		sections[heading] = map[string][]string{}
		for _, m := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$").FindAllStringSubmatch(section, -1) {
			sections[heading][m[1]] = append(sections[heading][m[1]], m[2])
		}
	}
	return sections
}
