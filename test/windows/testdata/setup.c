// Does what a domain does to its machines: trusts a CA, and holds the user's password for a host.
//
//   setup trust FILE.der
//   setup logon HOST USER PASSWORD
#include <stdio.h>
#include <windows.h>

#include <wincred.h>
#include <wincrypt.h>

static BOOL trust(const wchar_t *name) {
  BYTE der[8192];
  FILE *file = _wfopen(name, L"rb");
  HCERTSTORE roots = CertOpenStore(CERT_STORE_PROV_SYSTEM_W, 0, 0, CERT_SYSTEM_STORE_LOCAL_MACHINE, L"Root");
  if (!file || !roots) return FALSE;
  DWORD size = fread(der, 1, sizeof der, file);
  return CertAddEncodedCertificateToStore(roots, X509_ASN_ENCODING, der, size, CERT_STORE_ADD_ALWAYS, NULL) &&
         CertCloseStore(roots, 0);
}

static BOOL logon(wchar_t *host, wchar_t *user, wchar_t *password) {
  CREDENTIALW entry = {
      .Type = CRED_TYPE_DOMAIN_PASSWORD, .TargetName = host, .UserName = user, .Persist = CRED_PERSIST_LOCAL_MACHINE,
      .CredentialBlob = (BYTE *)password, .CredentialBlobSize = wcslen(password) * sizeof *password,
  };
  return CredWriteW(&entry, 0);
}

int wmain(int argc, wchar_t **argv) {
  return !(argc == 3 ? trust(argv[2]) : argc == 5 && logon(argv[2], argv[3], argv[4]));
}
