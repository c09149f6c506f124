// Package api fetches from vendors' APIs and top lists' servers. It does not interpret events:
// each client writes them in the form that the vendor's logs have, for the log reader.
package api

// Options is the config's api section.
type Options struct {
	Rate   float64 `mapstructure:"rate"`    // requests a second
	CAFile string  `mapstructure:"ca_file"` // beside the machine's own roots

	PANOS    PANOS    `mapstructure:"panos"`
	Cortex   Cortex   `mapstructure:"cortex"`
	Umbrella Umbrella `mapstructure:"umbrella"`
	SCC      SCC      `mapstructure:"scc"`
	M365     M365     `mapstructure:"m365"`
	Lists    Lists    `mapstructure:"lists"`
}

// Defaults returns the options of an empty config.
func Defaults() Options {
	return Options{
		Rate:  5,
		PANOS: PANOS{LogTypes: []string{"url"}, Timezone: "Local"},
		Cortex: Cortex{
			URL:      "https://api.us.cdl.paloaltonetworks.com",
			TokenURL: "https://api.paloaltonetworks.com/api/oauth2/RequestToken",
		},
		Umbrella: Umbrella{URL: "https://api.umbrella.com", Activity: []string{"proxy", "dns"}},
		SCC:      SCC{URL: "https://api.us.security.cisco.com/firewall"},
		M365:     M365{URL: "https://endpoints.office.com", Instance: "Worldwide"},
		Lists: Lists{
			Tranco:   "https://tranco-list.eu",
			Umbrella: "https://s3-us-west-1.amazonaws.com/umbrella-static/top-1m.csv.zip",
			Majestic: "https://downloads.majestic.com/majestic_million.csv",
		},
	}
}
