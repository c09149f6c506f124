package sources

import "bytes"

// WebName reports whether a name that was looked up could be a website's.
func WebName(name []byte) bool {
	last := bytes.LastIndexByte(name, '.')
	return last > 0 && name[0] != '_' && !bytes.Contains(name, []byte("._")) &&
		!bytes.EqualFold(name[last:], []byte(".arpa"))
}

// OtherPort reports whether TLS on port is known to be something other than web.
func OtherPort(port int) bool {
	switch port {
	case 25, 110, 143, 465, 587, 993, 995, 4190, // mail
		53, 853, // DNS
		21, 22, 989, 990, 389, 636, 3269, // files and directories
		563, 5061, 5222, 5223, 5228, 5269, 5349, 6697, // news, calls, chat and push
		1433, 3306, 3389, 5432, 5671, 6514, 8883: // databases, desktops, queues and syslog
		return true
	}
	return false
}
