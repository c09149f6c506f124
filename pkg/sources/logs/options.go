package logs

import (
	"maps"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
)

// Options is the config's logs section.
type Options struct {
	// The columns of a table, or the keys of an unknown vendor's records, that have unusual names.
	URLColumn      string `mapstructure:"url_column"`
	ClientColumn   string `mapstructure:"client_column"`
	TimeColumn     string `mapstructure:"time_column"`
	VerdictColumn  string `mapstructure:"verdict_column"`
	CategoryColumn string `mapstructure:"category_column"`
	DateOrder      string `mapstructure:"date_order"` // dmy or mdy; empty lets the dates tell

	Actions []string `mapstructure:"actions"` // WORD=ACTION, for verdicts that are not known
	Formats []Vendor `mapstructure:"formats"`

	// Understood, if set, is told what a file was read as.
	Understood func(description string) `mapstructure:"-"`
	// InOrder emits the sightings in the file's order, which is slower.
	InOrder bool `mapstructure:"-"`

	// Written is the file's modification time, if known. A time without a year is taken to be before it.
	Written time.Time `mapstructure:"-"`
	// Number marks the sightings whose year is assumed. Ended, if set, is called with the log's
	// last time where its dates show that it ended a year or more before Written.
	Number uint16             `mapstructure:"-"`
	Ended  func(latest int64) `mapstructure:"-"`

	// For a tls:// listener. With a client CA, senders must show a certificate.
	TLSCertFile string `mapstructure:"tls_cert_file"`
	TLSKeyFile  string `mapstructure:"tls_key_file"`
	TLSClientCA string `mapstructure:"tls_client_ca"`
}

// end returns the latest time that the log can hold. Archives that keep no times give 1970 or 1980.
func (o Options) end(now time.Time) time.Time {
	if o.Written.Year() > 2000 && o.Written.Before(now) {
		return o.Written
	}
	return now
}

// Check reports a date order that does not exist, a wrong format, and a listener's certificate that cannot be used.
func (o Options) Check() error {
	err := o.CheckReading()
	if err == nil && o.TLSCertFile+o.TLSKeyFile+o.TLSClientCA != "" {
		_, err = o.serverTLS()
	}
	return err
}

// CheckReading is Check without the listener's keys. It replays the examples of the user's formats.
func (o Options) CheckReading() error {
	p, err := o.newParser(time.Now())
	if err != nil {
		return err
	}
	for _, syntax := range syntaxes {
		for _, v := range p.own[syntax] {
			if err := p.own.replay(v, p.now); err != nil {
				return formatError(v.Name, err)
			}
		}
	}
	return nil
}

func formatError(name string, err error) error {
	return fault.Usagef("logs.formats: %q: %w", name, err).WithHint("See \"Other products\" in docs/sources.md")
}

// newParser returns a parser with these options, for a log that ends by now.
func (o Options) newParser(now time.Time) (*parser, error) {
	order, err := orderOf(o.DateOrder)
	if err != nil {
		return nil, err
	}
	p := &parser{
		now: now, number: o.Number, order: order,
		chosen: [...]string{o.URLColumn, o.ClientColumn, o.TimeColumn, o.VerdictColumn, o.CategoryColumn},
	}
	for _, v := range o.Formats {
		if p.own == nil {
			p.own = vendorSet{}
		}
		if err := p.own.put(v); err != nil {
			return nil, formatError(v.Name, err)
		}
	}
	for _, entry := range o.Actions {
		word, name, _ := strings.Cut(entry, "=")
		action, known := actionNames[strings.ToLower(strings.TrimSpace(name))]
		if !known {
			return nil, fault.Usagef("logs.actions holds %q", entry).
				WithHint("Write WORD=ACTION, with one of %s", strings.Join(slices.Sorted(maps.Keys(actionNames)), ", "))
		}
		p.ownVerdicts = append(p.ownVerdicts, verdictWord{strings.TrimSpace(word), action})
	}
	return p, nil
}
