package logs

import "time"

// Options is the config's logs section.
type Options struct {
	// The columns of a CSV export whose header has unusual names.
	URLColumn    string `mapstructure:"url_column"`
	ClientColumn string `mapstructure:"client_column"`
	TimeColumn   string `mapstructure:"time_column"`
	DateOrder    string `mapstructure:"date_order"` // dmy or mdy; empty lets the dates tell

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

// Check reports a date order that does not exist, and a listener's certificate that cannot be used.
func (o Options) Check() error {
	_, err := orderOf(o.DateOrder)
	if err == nil && o.TLSCertFile+o.TLSKeyFile+o.TLSClientCA != "" {
		_, err = o.serverTLS()
	}
	return err
}
