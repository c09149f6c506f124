# The built-in signatures, most specific first. docs/config.md explains the keys.
# Each firewall or proxy has a file of its own in vendors/, whose signatures come before these.
# A vendor's name, cookie or sensor script is never enough: ordinary pages have those too.

# Headers that say so.
- {name: cloudflare, kind: challenge, header: {cf-mitigated: challenge}}
- {name: awswaf, kind: challenge, header: {x-amzn-waf-action: challenge}}
- {name: awswaf, kind: captcha, header: {x-amzn-waf-action: captcha}}
- {name: vercel, kind: challenge, header: {x-vercel-mitigated: challenge}}
- {name: vercel, kind: waf-block, header: {x-vercel-mitigated: deny}}
- {name: sucuri, kind: waf-block, header: {x-sucuri-block: "*"}}

# Redirects, judged before they are followed.
- {name: recaptcha, kind: captcha, location: "*://www.google.*/sorry/*"}
- {name: perimeterx, kind: captcha, location: "*/blocked?url=*uuid=*"}
- {name: google-consent, kind: captcha, location: ["*://consent.google.*", "*://consent.youtube.com/*"]}
- name: domain-market
  kind: parked
  location: ["*://*hugedomains.com/domain_profile*", "*://*afternic.com/forsale/*", "*://dan.com/buy-domain/*", "*://sedo.com/search/details*", "*://forsale.godaddy.com/*"]
- {name: saml, kind: login, location: ["*?SAMLRequest=*", "*&SAMLRequest=*", "*/idp/profile/SAML2/*"]}
- {name: oauth, kind: login, location: ["*response_type=*client_id=*", "*client_id=*response_type=*", "*/protocol/openid-connect/auth*"]}
- {name: ws-federation, kind: login, location: ["*wa=wsignin1.0*", "*/adfs/ls*"]}
- {name: cas, kind: login, location: "*/cas/login?*service=*"}
- name: identity-provider
  kind: login
  location: ["https://login.microsoftonline.com/*", "https://login.live.com/*", "https://accounts.google.com/*", "https://sso.acesso.gov.br/*",
    "https://*.okta.com/login/*", "https://*.okta.com/app/*", "https://*.auth0.com/u/*", "https://*.auth0.com/login*", "https://*.auth0.com/authorize*",
    "https://*.onelogin.com/login*", "https://*.cloudflareaccess.com/*", "https://*.amazoncognito.com/*"]
- name: redirect
  kind: login
  location: ["*/login?*", "*/login/?*", "*/login", "*/login/", "*/login.*?*return*=*", "*/login.*?*redirect*=*", "*/wp-login.php*", "*/signin?*", "*/signin/?*", "*/signin",
    "*/sign-in?*", "*/sign_in?*", "*/sign_in", "*/entrar?*", "*/authwall*"]
- {name: not-found, kind: error, location: ["*://*/404", "*://*/404.html", "*://*/not-found"]}

# Bot defences.
- {name: cloudflare, kind: captcha, any: [__cf_chl_captcha_tk__, 'id="captcha-bypass"'], max_text: 3000}
- {name: cloudflare, kind: challenge, any: [_cf_chl_opt, cf-browser-verification, __cf_chl_jschl_tk__, jschl_vc], max_text: 20000, title: ["Just a moment*", "Please Wait*", "Attention Required!*"]}
- {name: cloudflare, kind: challenge, any: [window._cf_chl_opt, "/orchestrate/chl_page/", 'cf-browser-verification cf-im-under-attack']}
- {name: cloudflare, kind: challenge, status: [403, 429, 503], title: "Just a moment*"}
- {name: cloudflare, kind: waf-block, title: ["Attention Required! | Cloudflare", "Access denied | * used Cloudflare to restrict access*"], max_text: 3000}
- {name: cloudflare, kind: waf-block, status: [403, 429], body: "error code: 10", max_size: 64}
- {name: akamai, kind: challenge, any: [sec-if-cpt, /_sec/cp_challenge/, bm-verify], max_text: 400, max_size: 20000}
- {name: akamai, kind: waf-block, title: Access Denied, any: ["Reference&#32;&#35;", "errors&#46;edgesuite&#46;net", errors.edgesuite.net, "Reference #18."]}
- {name: akamai, kind: waf-block, status: 403, title: Access Denied, header: {server: "Akamai*"}}
- {name: imperva, kind: waf-block, body: Incapsula incident ID}
- {name: imperva, kind: challenge, any: [reeseSkipExpirationCheck, interstitial-inprogress], title: ["Pardon Our Interruption*", ""]}
- {name: imperva, kind: challenge, title: "", body: /_Incapsula_Resource, max_text: 20, max_size: 5000}
- {name: datadome, kind: waf-block, body: [captcha-delivery.com, "'t':'bv'"], max_text: 400}
- {name: datadome, kind: captcha, body: [captcha-delivery.com, "'rt':'c'"], max_text: 400}
- {name: datadome, kind: challenge, body: [captcha-delivery.com, "var dd={"], max_text: 400}
- {name: datadome, kind: captcha, status: 403, body: captcha-delivery.com}
- {name: datadome, kind: waf-block, status: 403, header: {x-dd-b: "*"}}
- {name: perimeterx, kind: captcha, status: [403, 429], any: [px-captcha, '"blockScript"']}
- {name: perimeterx, kind: captcha, title: ["Access to this page has been denied*", "Robot or human?"]}
- {name: f5, kind: waf-block, body: [The requested URL was rejected, Please consult with your administrator], max_text: 600}
- {name: f5, kind: challenge, body: ['window["bobcmn"]', /TSPD/], title: "", max_text: 300}
- {name: f5-shape, kind: challenge, body: istlWasHere, title: "", max_text: 200}
- {name: sucuri, kind: waf-block, title: "Sucuri WebSite Firewall - Access Denied"}
- {name: sucuri, kind: challenge, body: sucuri_cloudproxy_js, max_text: 400}
- {name: awswaf, kind: captcha, title: Human Verification, body: gokuProps}
- {name: awswaf, kind: challenge, body: gokuProps, max_text: 400}
- {name: awswaf, kind: waf-block, status: 403, header: {server: "awselb/*"}}
- {name: cloudfront, kind: waf-block, status: 403, title: "ERROR: The request could not be satisfied"}
- {name: kasada, kind: challenge, status: [403, 429], header: {x-kpsdk-ct: "*"}}
- {name: kasada, kind: challenge, body: ["window.KPSDK={}", /ips.js], max_text: 20}
- {name: vercel, kind: challenge, title: Vercel Security Checkpoint}
- {name: fastly, kind: challenge, title: Client Challenge, body: /_fs-ch-}
- {name: azure, kind: challenge, title: ["Azure WAF", "Azure WAF JS Challenge"], status: 403}
- {name: azure, kind: challenge, body: Azure WAF JS Challenge, status: 403}
- {name: azure, kind: waf-block, body: ["<h2>The request is blocked.</h2>", errorref]}
- {name: azure, kind: waf-block, status: 403, body: Microsoft-Azure-Application-Gateway/v2}
- {name: anubis, kind: waf-block, title: "Oh noes!", body: /.within.website/x/}
- {name: anubis, kind: challenge, any: ['id="anubis_challenge"', /.within.website/x/cmd/anubis/static/js/], max_text: 3000}
- {name: anubis, kind: challenge, title: "Making sure you*re not a bot!", max_text: 3000}
- {name: ddos-guard, kind: challenge, status: 403, title: DDoS-Guard}
- {name: linkedin, kind: waf-block, status: 999}
- {name: amazon, kind: captcha, body: /errors/validateCaptcha}

# A widget counts only with a refusing status, or on an interstitial: comment forms have them too.
- {name: recaptcha, kind: captcha, body: ['id="captcha-form"', g-recaptcha], any: [/sorry/, unusual traffic, 'action="index"']}
- {name: hcaptcha, kind: captcha, status: &refusing [403, 405, 429, 503], any: &hcaptcha [h-captcha, hcaptcha.com/1/api.js]}
- {name: recaptcha, kind: captcha, status: *refusing, any: &recaptcha [g-recaptcha, /recaptcha/api.js, /recaptcha/enterprise.js]}
- {name: turnstile, kind: challenge, status: *refusing, any: &turnstile [cf-turnstile, challenges.cloudflare.com/turnstile]}
- name: hcaptcha
  kind: captcha
  any: *hcaptcha
  max_text: 600
  title: &interstitial ["*are you a robot*", "*are you human*", "*are you a human*", "*you are human*", "*not a robot*", "*human verification*", "*security check*",
    "*bot verification*", "*verification required*", "one more step*", "just a moment*", "attention required*", "captcha", "captcha *", "*checking your browser*"]
- {name: recaptcha, kind: captcha, any: *recaptcha, max_text: 600, title: *interstitial}
- {name: turnstile, kind: challenge, any: *turnstile, max_text: 600, title: *interstitial}

# Makers unknown.
- {name: script, kind: challenge, body: <script, max_text: 400, title: ["Just a moment*", "Checking your browser*"]}
- {name: script, kind: challenge, status: [202, 401, 403, 429, 503], body: [document.cookie, location], max_text: 400, max_size: 50000}
- {name: script, kind: challenge, body: [document.cookie, location.reload(], max_text: 200, max_size: 2000}
- {name: block-page, kind: filter-block, title: ["Web Page Blocked", "Web Page Blocked!", "Web Site Blocked", "Website Blocked", "URL Blocked", "Application Blocked"]}
- {name: captive-portal, kind: filter-block, status: 511}

# Login walls.
- {name: "401", kind: login, status: 401}
- {name: saml, kind: login, any: ['name="SAMLRequest"', "name='SAMLRequest'"], max_text: 600}
- name: form
  kind: login
  status: &shown [200, 203, 403]
  password: true
  max_text: 2500
  title: ["*login*", "*log in*", "*log-in*", "*logon*", "*log on", "*sign in*", "*sign-in*", "*signin*", "*sign-on*", "*sign on", "*authenticat*", "entrar*", "*anmeld*", "*connexion*", "*iniciar sesi*"]
- {name: form, kind: login, status: *shown, password: true, max_text: 400, max_size: 30000}

# Nothing there.
- {name: godaddy, kind: parked, body: 'window.location.href="/lander', max_size: 1000}
- {name: sedo, kind: parked, any: [sedoparking.com/frmpark/, 1und1parking]}
- {name: parking, kind: parked, any: [adsense/domains/caf.js, data-adblockkey, "window.park =", "window.park=", parkingcrew.net/]}
- {name: for-sale, kind: parked, any: ["domain is for sale", "domain may be for sale", "Domain is for sale", "Domain Is For Sale", "domain name is for sale"], max_text: 600}
- name: default-page
  kind: error
  status: 200
  max_text: 5000
  title: ["Welcome to nginx!", "Apache2 * Default Page*", "IIS Windows Server", "IIS7", "Test Page for the * HTTP Server*", "Default Web Site Page", "Welcome to OpenResty!"]
- {name: default-page, kind: error, status: 200, body: /cgi-sys/defaultwebpage.cgi, max_size: 2000}
- name: not-found
  kind: error
  status: 200
  max_text: 5000
  title: ["404", "404 not found*", "404 - *not found*", "404: *not found*", "404 error", "404 page not found*", "error 404", "error 404 (*", "not found", "not found |*", "not found - *",
    "page not found", "page not found |*", "page not found - *", "page not found – *", "*| page not found", "* - page not found", "página não encontrada*", "página no encontrada*", "seite nicht gefunden*", "page introuvable*"]
- name: error-page
  kind: error
  status: 200
  title: ["403 Forbidden", "Access Denied", "500 Internal Server Error", "Internal Server Error", "502 Bad Gateway", "503 Service *Unavailable", "Service Unavailable", "Account Suspended", "Database Error"]
