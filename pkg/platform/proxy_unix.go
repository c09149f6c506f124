//go:build unix

package platform

func userProxy() ProxySettings { return ProxySettings{} }
