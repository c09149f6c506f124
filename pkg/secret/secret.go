// Package secret reads a secret from the variable or the file that the config names.
package secret

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
)

// Read returns the secret of the config keys KEY_env and KEY_file, of which one must be set.
// Its errors name the keys and not their values, in case the secret itself was typed there.
func Read(key, variable, file string) (string, error) {
	value, source := os.Getenv(variable), "the variable that "+key+"_env names"
	if (variable == "") == (file == "") {
		return "", fmt.Errorf("set either %[1]s_env or %[1]s_file", key)
	}
	if file != "" {
		data, err := os.ReadFile(file)
		source = "the file that " + key + "_file names"
		if err == nil {
			data, err = io.ReadAll(input.Text(bytes.NewReader(data)))
		}
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", source, errors.Unwrap(err))
		}
		value = strings.TrimRight(string(data), "\r\n")
	}
	if value == "" {
		return "", fault.Errorf("%s is empty", source).WithHint("Put the secret there")
	}
	return value, nil
}
