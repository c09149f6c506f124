package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestTheGravestCodeDecides(t *testing.T) {
	ascending := []error{io.EOF, Usagef("u"), &Refusal{}, Unexpectedf("x"), Unrestoredf("r")}
	codes := []int{ExitFailed, ExitUsage, ExitRefused, ExitUnexpected, ExitUnrestored}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := ExitCode(errors.Join(a, Errorf("wrapped: %w", b))); got != codes[max(i, j)] {
				t.Errorf("%v and %v give %d", a, b, got)
			}
		}
	}
	if ExitCode(nil) != ExitDone {
		t.Error("no error is not exit 0")
	}
}

func TestAHintIsFoundByTypeAlone(t *testing.T) {
	err := fmt.Errorf("a.log: %w", Errorf("it ends; %w", io.EOF).WithHint("Give %d files", 2))
	message, hint := Split(err)
	if message != "a.log: it ends; EOF" || hint != "Give 2 files" || err.Error() != message+"\n"+hint ||
		!errors.Is(err, io.EOF) {
		t.Errorf("%q, %q", message, hint)
	}
	if _, hint := Split(errors.New("a server said; this\nAnd that")); hint != "" {
		t.Errorf("punctuation gave the hint %q", hint)
	}
}
