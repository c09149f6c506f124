package record

import (
	"fmt"
	"strings"
)

// Counted returns "1 URL" or "2 URLs", for a noun that takes an s.
func Counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// mostListed is how many lines a list in a message has. The records or the journal hold everything.
const mostListed = 20

// Listed joins the first lines of a list, and says how many more there are.
func Listed(lines []string) string {
	if more := len(lines) - mostListed; more > 0 {
		lines = append(lines[:mostListed:mostListed], fmt.Sprintf("… and %d more", more))
	}
	return strings.Join(lines, "\n")
}
