package netpath

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	krbcredentials "github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/spnego"
)

var errKDCRefused = errors.New("the Kerberos server refused them")

// kerberosLogin gets a ticket-granting ticket from the user's cache, the keytab or the password.
func (c *credentials) kerberosLogin() (login *client.Client, err error) {
	defer func() {
		if recover() != nil { // the library indexes past the end of a file that is cut short
			err = errors.New("the ticket cache or keytab is damaged")
		}
	}()
	settings, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if _, partly := errors.AsType[config.UnsupportedDirective](err); err != nil && !partly {
		return nil, err
	}
	noFAST := client.DisablePAFXFAST(true) // Active Directory does not answer it
	if c.user == "" {
		name := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid()))
		cache, err := krbcredentials.LoadCCache(strings.TrimPrefix(name, "FILE:"))
		if err != nil {
			return nil, fmt.Errorf("there is no ticket in %s, and only FILE: caches can be read", name)
		}
		return client.NewFromCCache(cache, settings, noFAST)
	}
	user, realm, _ := strings.Cut(c.user[strings.IndexByte(c.user, '\\')+1:], "@")
	realm = cmp.Or(strings.ToUpper(realm), settings.LibDefaults.DefaultRealm)
	login = client.NewWithPassword(user, realm, c.password, settings, noFAST)
	if c.keytab != "" {
		keys, err := keytab.Load(c.keytab)
		if err != nil { // its text may quote the keys
			return nil, fmt.Errorf("%s cannot be read as a keytab", c.keytab)
		}
		login = client.NewWithKeytab(user, realm, keys, settings, noFAST)
	}
	err = login.Login()
	// The library keeps only the text of the server's error.
	for _, sign := range []string{"PREAUTH_FAILED", "CLIENT_REVOKED", "KEY_EXPIRED", "password/keytab incorrect"} {
		if err != nil && strings.Contains(err.Error(), sign) {
			return nil, fmt.Errorf("%w (%s)", errKDCRefused, sign)
		}
	}
	return login, err
}

// kerberosToken makes a new token each time, as servers reject one that they have seen.
func (c *credentials) kerberosToken(host string) ([]byte, error) {
	login, err := c.kerberos()
	if err != nil {
		return nil, err
	}
	token, err := spnego.SPNEGOClient(login, "HTTP/"+strings.ToLower(host)).InitSecContext()
	if err != nil {
		return nil, fmt.Errorf("no ticket for HTTP/%s: %w", host, err)
	}
	return token.Marshal()
}
