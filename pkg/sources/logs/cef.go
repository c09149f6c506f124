package logs

import (
	"bytes"
	"strconv"
)

// cefHeader reads "CEF:0|vendor|product|version|class|name|severity|" from its first bar.
func cefHeader(line []byte, at int, vendor string) (class, name, extension []byte, ok bool) {
	if !endsCEFVersion(line[:at]) || !hasPrefix(line[at+1:], vendor) {
		return nil, nil, nil, false
	}
	var fields [6][]byte
	extension = line[at+1:]
	for i := range fields {
		end := find(extension, 0, '|')
		for end < len(extension) && escaped(extension, end) {
			end = find(extension, end+1, '|')
		}
		fields[i], extension = extension[:end], extension[min(end+1, len(extension)):]
	}
	return fields[3], fields[4], extension, true
}

// endsCEFVersion reports whether b ends in "CEF:0". A relay may have taken "CEF:" for the program's name.
func endsCEFVersion(b []byte) bool {
	return len(b) > 0 && hasSuffix(bytes.TrimRight(b[:len(b)-1], " "), "CEF:") || string(bytes.TrimSpace(b)) == "0"
}

// cefField cuts the first "key=value" from an extension. A value holds spaces, and often a raw
// "=", so it ends at the next " key=". Only a quoted value can be seen to be cut.
func (p *parser) cefField(extension []byte) (key, value, rest []byte, whole bool) {
	equals := find(extension, 0, '=')
	if equals == len(extension) {
		return nil, nil, nil, false
	}
	key, value = extension[keyBefore(extension, equals):equals], extension[equals+1:]
	for at := find(value, 0, '='); at < len(value); at = find(value, at+1, '=') {
		if start := keyBefore(value, at); start > 0 && start < at && value[start-1] == ' ' {
			value, rest = value[:start-1], value[start:]
			break
		}
	}
	value, whole = bytes.TrimRight(value, " "), true
	if hasPrefix(value, `"`) {
		value, whole = bytes.CutSuffix(value[1:], []byte(`"`))
	}
	return key, p.unescape(value, '\\', `=\|`), rest, whole
}

// leefHeader reads "LEEF:1.0|vendor|product|version|event|" from its first bar, and the delimiter
// that version 2 adds. Some senders go on with bars in place of tabs.
func leefHeader(line []byte, at int, vendor string) (fields []byte, delimiter byte, ok bool) {
	if at < 3 || !hasSuffix(line[:at-3], "LEEF:") || !hasPrefix(line[at+1:], vendor) {
		return nil, 0, false
	}
	fields = line[at+1:]
	for range 4 {
		_, fields, _ = bytes.Cut(fields, []byte("|"))
	}
	switch {
	case len(fields) > 1 && fields[1] == '|' && !isWord(fields[0]):
		return fields[2:], fields[0], true
	case hasPrefix(fields, "x") && find(fields, 0, '|') == 3, hasPrefix(fields, "0x") && find(fields, 0, '|') == 4:
		code, rest, _ := bytes.Cut(fields, []byte("|"))
		n, err := strconv.ParseUint(string(code[len(code)-2:]), 16, 8)
		return rest, byte(n), err == nil
	case bytes.IndexByte(fields, '\t') >= 0:
		return fields, '\t', true
	}
	return fields, '|', true
}

// keyedField cuts the first "key=value" from fields. An unquoted value runs to the delimiter
// before the next key.
func keyedField(fields []byte, delimiter byte) (key, value, rest []byte, whole bool) {
	equals := find(fields, 0, '=')
	if equals == len(fields) {
		return nil, nil, nil, false
	}
	key, value = fields[keyBefore(fields, equals):equals], fields[equals+1:]
	quoted := hasPrefix(value, `"`)
	for at := find(value, 0, '='); at < len(value); at = find(value, at+1, '=') {
		start := keyBefore(value, at)
		if start > 0 && value[start-1] == delimiter && (!quoted || start > 2 && value[start-2] == '"') {
			value, rest = value[:start-1], value[start:]
			break
		}
	}
	if hasSuffix(value, string(rune(delimiter))) {
		value = value[:len(value)-1]
	}
	whole = true
	if quoted && len(value) > 0 {
		value, whole = bytes.CutSuffix(value[1:], []byte(`"`))
	}
	return key, value, rest, whole
}

// eachCEF calls set with each field of a vendor's CEF or LEEF record, and reports whether it is one.
func (p *parser) eachCEF(line []byte, at int, vendor string, set func(key, value []byte, whole bool)) bool {
	_, _, fields, isCEF := cefHeader(line, at, vendor)
	for len(fields) > 0 {
		key, value, rest, whole := p.cefField(fields)
		set(key, value, whole)
		fields = rest
	}
	fields, delimiter, isLEEF := leefHeader(line, at, vendor)
	for len(fields) > 0 {
		key, value, rest, whole := keyedField(fields, delimiter)
		set(key, value, whole)
		fields = rest
	}
	return isCEF || isLEEF
}
