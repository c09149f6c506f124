package plan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// Arm writes armed.json, which lets the scripts in dir start.
func Arm(dir string, a Armed) error {
	text, err := indentedJSON(a)
	if err == nil {
		err = platform.WriteState(filepath.Join(dir, FileArmed), text)
	}
	if err != nil {
		return fault.Errorf("cannot arm the plan: %w", err).
			WithHint("See that its folder can be written to and has room")
	}
	return nil
}

// ArmedIn returns the armed.json of a folder, or the zero value if it has none that a script could read.
func ArmedIn(dir string) (a Armed) {
	text, _ := os.ReadFile(filepath.Join(dir, FileArmed))
	_ = json.Unmarshal(text, &a)
	return a
}

// Disarm removes one isolation's armed.json from dir, and fails unless it is sure that the plan is
// disarmed. Elsewhere says that another host armed it, so a folder here may only share its name.
func Disarm(dir, isolation string, elsewhere bool) error {
	path := filepath.Join(dir, FileArmed)
	text, err := os.ReadFile(path)
	var a Armed
	switch {
	case err == nil && json.Unmarshal(text, &a) == nil && a.Isolation == isolation:
		return os.Remove(path)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case elsewhere:
		return errors.New("it is on another host")
	case !IsFolder(dir):
		return errors.New("the folder is gone; if it was moved, it is still armed")
	}
	return nil
}
