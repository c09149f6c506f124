// Package secret reads a secret from the variable or the file that the config names.
package secret

import (
	"errors"
	"fmt"
	"os"
	"strings"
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
		if source = "the file that " + key + "_file names"; err != nil {
			return "", fmt.Errorf("cannot read %s: %w", source, errors.Unwrap(err))
		}
		value = strings.TrimRight(strings.TrimPrefix(string(data), "\ufeff"), "\r\n")
	}
	if value == "" {
		return "", fmt.Errorf("%s is empty; put the secret there", source)
	}
	return value, nil
}
