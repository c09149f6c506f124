package config

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
)

// ParseDuration is time.ParseDuration that also takes whole days, as in "7d" or "1d12h".
func ParseDuration(text string) (time.Duration, error) {
	spelt := text
	if days, rest, ok := strings.Cut(text, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			spelt = fmt.Sprintf("%dh%s", n*24, rest)
		}
	}
	d, err := time.ParseDuration(spelt)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a length of time: write a number and a unit, such as 30s, 5m or 7d", text)
	}
	return d, nil
}

// parsePrefix takes a single address as the network that holds it alone.
func parsePrefix(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Prefix(addr.BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, fmt.Errorf("%q is not a network: write it as 192.0.2.0/24", text)
	}
	return prefix.Masked(), nil
}

// decodeHook turns text into typed values, and is strict where viper is loose: there, a timeout
// of 30 is 30 ns, and a count of 1.5 is 1.
func decodeHook() mapstructure.DecodeHookFunc {
	return mapstructure.ComposeDecodeHookFunc(
		convert, mapstructure.TextUnmarshallerHookFunc(), mapstructure.StringToBasicTypeHookFunc(), checkNumber)
}

func convert(from, to reflect.Type, value any) (any, error) {
	text := fmt.Sprint(value)
	switch {
	case to == reflect.TypeFor[time.Duration]():
		return ParseDuration(text)
	case to == reflect.TypeFor[netip.Prefix]():
		return parsePrefix(text)
	case to.Kind() == reflect.Slice && from.Kind() == reflect.String:
		return SplitList(text), nil
	case to.Kind() == reflect.String && from.Kind() == reflect.Int:
		return text, nil // test_id: 42
	case to.Kind() == reflect.Int && from.Kind() == reflect.Float64:
		return text, nil // to be refused unless it is whole
	}
	return value, nil
}

// SplitList splits a list that was typed with commas.
func SplitList(text string) []string {
	list := []string{}
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			list = append(list, item)
		}
	}
	return list
}

func checkNumber(from, _ reflect.Value) (any, error) {
	if from.CanInt() && from.Int() < 0 || from.CanFloat() && !(from.Float() >= 0 && from.Float() <= math.MaxFloat64) {
		return nil, errors.New("must be a number, and not a negative one")
	}
	return from.Interface(), nil
}
