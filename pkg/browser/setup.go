package browser

import (
	_ "embed"
	"strings"

	"pure.example/pure/pkg/record"
)

//go:embed stealth.js
var stealthScript string

// Flags returns the switches that Chromium runs with for both engines. With them it contacts
// nothing of its own accord, and sends nothing around a proxy.
func Flags() []string {
	return []string{
		"--no-first-run", "--no-default-browser-check", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-default-apps", "--disable-extensions", "--disable-domain-reliability", "--no-pings",
		"--disable-client-side-phishing-detection", "--disable-breakpad", "--disable-crash-reporter",
		"--metrics-recording-only",
		"--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication," +
			"NetworkErrorLogging,Reporting,Prerender2,HttpsUpgrades",
		"--disable-quic", "--block-new-web-contents", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp", "--password-store=basic", "--use-mock-keychain",
		"--mute-audio",
		"--disable-dev-shm-usage", "--disable-background-timer-throttling", "--disable-renderer-backgrounding",
		"--disable-backgrounding-occluded-windows",
	}
}

// Setup is how a visit presents itself. An engine that replays a URL must do the same.
type Setup struct {
	UserAgent string  `json:"user_agent,omitzero"` // empty: the headless browser's own
	Brands    []Brand `json:"brands,omitempty"`    // the client hints that go with UserAgent
	Platform  string  `json:"platform,omitzero"`
	Locale    string  `json:"locale"`
	Width     int64   `json:"width"`
	Height    int64   `json:"height"`
	Script    string  `json:"script,omitzero"` // runs in each frame before the page's own
}

// Brand is an entry of Sec-CH-UA.
type Brand struct {
	Brand   string `json:"brand"`
	Version string `json:"version"`
}

// SetupFor returns the setup of record.VerdictBrowser or record.VerdictStealth in a Chromium of
// that version, such as 156.0.1.2.
func SetupFor(engine record.Verdict, version string) Setup {
	if engine != record.VerdictStealth {
		return Setup{Locale: "en-US", Width: 1280, Height: 720}
	}
	major, _, _ := strings.Cut(version, ".")
	return Setup{
		UserAgent: "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) " +
			"Chrome/" + major + ".0.0.0 Safari/537.36",
		Brands:   []Brand{{"Chromium", major}, {"Not_A Brand", "24"}},
		Platform: "Linux", Locale: "en-US", Width: 1920, Height: 1080, Script: stealthScript,
	}
}
