package env

import (
	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
)

// NewPVP returns the visit through the firewall, with a browser on the path of t.Client. stop ends the browser.
func (e *Env) NewPVP(o pvp.Options, t pvp.Tools) (stage record.Stage, stop func(), err error) {
	t.Browser, err = browser.New(e.Config.Browser, t.Client.Path)
	if err != nil {
		return nil, nil, err
	}
	stage, err = pvp.New(o, t)
	if err != nil {
		t.Browser.Close()
		return nil, nil, err
	}
	return stage, t.Browser.Close, nil
}
