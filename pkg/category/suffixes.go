package category

// The table is model-labelled: a language model named each suffix's category from what it knows,
// and no site was visited. A name with ! in front has no website of its own; names below it may.
var builtin = map[string]string{
	"adult": `adult porn sex xxx chaturbate.com eporner.com erome.com onlyfans.com pornhub.com stripchat.com
		xhamster.com xhamster46.desi xnxx.com xvideos.com !highwebmedia.com !mmcdn.com !phncdn.com !xhcdn.com
		!xvideos-cdn.com !xnxx-cdn.com youporn.com redtube.com spankbang.com livejasmin.com bongacams.com cam4.com
		camsoda.com brazzers.com tube8.com beeg.com rule34.xxx nhentai.net e-hentai.org fansly.com missav.com missav.ws
		txxx.com tnaflix.com xhamsterlive.com xhamster.desi xhamster2.com xhamster3.com faphouse.com motherless.com
		xvideos2.com xvideos.es pornhub.org youjizz.com fatalmodel.com privacy.com.br cameraprive.com skokka.com`,
	"gambling": `bet bet.br casino poker bet365.com betano.com betfair.com draftkings.com fanduel.com pokerstars.com
		stake.com 1xbet.com williamhill.com sportingbet.com blaze.com betway.com bwin.com 888.com unibet.com paddypower.com
		loterias.caixa.gov.br loteriasonline.caixa.gov.br paytmfirstgames.com`,
	"finance": `bank insurance b.br paypal.com stripe.com intuit.com tradingview.com binance.com coinbase.com kraken.com
		bankofamerica.com chase.com wellsfargo.com citi.com capitalone.com americanexpress.com fidelity.com schwab.com
		vanguard.com visa.com mastercard.com hsbc.com hsbc.co.uk barclays.co.uk lloydsbank.com santander.com bbva.com
		ing.com revolut.com wise.com klarna.com venmo.com squareup.com alipay.com sberbank.ru tbank.ru investing.com
		coinmarketcap.com !tagomi.com !rocketmoney.dev bb.com.br itau.com.br bradesco.com.br banco.bradesco santander.com.br
		caixa.gov.br nubank.com.br bancointer.com.br inter.co btgpactual.com xpi.com.br c6bank.com.br sicredi.com.br
		sicoob.com.br banrisul.com.br safra.com.br b3.com.br mercadopago.com.br mercadopago.com pagseguro.uol.com.br
		pagbank.com.br picpay.com serasa.com.br stone.com.br cielo.com.br portoseguro.com.br`,
	"health": `pharmacy nih.gov cdc.gov fda.gov who.int nhs.uk mayoclinic.org webmd.com healthline.com
		clevelandclinic.org medlineplus.gov drugs.com cvs.com walgreens.com !doctolib.net doctolib.fr doctolib.de
		saude.gov.br fiocruz.br unimed.coop.br drogasil.com.br drogaraia.com.br paguemenos.com.br einstein.br fleury.com.br
		tuasaude.com doctoralia.com.br hapvida.com.br amil.com.br`,
	"government": `gov mil int gov.br jus.br leg.br mp.br mil.br def.br gov.uk gov.cn gov.in gov.au gov.ar gov.za gov.it
		gov.pl gov.pt gov.tr gov.co gov.sg gob.mx gob.es gob.ar gob.cl gob.pe gouv.fr go.jp go.kr go.id gc.ca canada.ca
		bund.de admin.ch europa.eu un.org unesco.org worldbank.org gosuslugi.ru crpt.ru consultant.ru jusbrasil.com.br`,
	"ads": `!doubleclick.net !googlesyndication.com !googleadservices.com !googletagmanager.com !googletagservices.com
		!google-analytics.com !app-measurement.com !app-analytics-services.com !app-ads-services.com !2mdn.net
		!adtrafficquality.google !amazon-adsystem.com !appsflyersdk.com appsflyer.com !onelink.me criteo.com !criteo.net
		applovin.com !scorecardresearch.com !mtgglobals.com !omtrdc.net !demdex.net !adobedtm.com !adobedc.net vungle.com
		!rubiconproject.com taboola.com outbrain.com !adsafeprotected.com !adnxs.com pubmatic.com amplitude.com inmobi.com
		!casalemedia.com !clarity.ms !smartadserver.com !adsrvr.org doubleverify.com !dv.tech media.net !pangle.io
		!tiktokpangle.us !inner-active.mobi branch.io addtoany.com adriver.ru !openx.net aboutads.info !360yield.com
		!dotomi.com braze.com klaviyo.com !3lift.com !rlcdn.com hotjar.com sharethrough.com !ad-tech.ru stackadapt.com
		!bidswitch.net !smaato.net optimizely.com !quantserve.com !creativecdn.com !nmrodam.com !bidr.io !1rx.io !agkn.com
		!imrworldwide.com !lijit.com gumgum.com !crwdcntrl.net yieldmo.com !id5-sync.com !eu-1-id5-sync.com singular.net
		!liadm.com mixpanel.com moloco.com !adform.net 33across.com !teads.tv liftoff.io adjust.com !a-mo.net !turn.com
		networkadvertising.org pendo.io !onetag-sys.com !adgrx.com !yellowblue.io !fwmrm.net seedtag.com !unrulymedia.com
		!flashtalking.com !4dex.io !smilewanted.com !presage.io !btloader.com conviva.com !samsungacr.com !go-mpulse.net
		!facebook.net rdstation.com.br`,
	"email": `gmail.com mail.google.com outlook.com outlook.live.com outlook.office.com outlook.office365.com
		hotmail.com mail.yahoo.com mail.ru proton.me protonmail.com fastmail.com gmx.net gmx.com web.de me.com mailchimp.com
		!list-manage.com !mailchi.mp email.uol.com.br bol.com.br mail.terra.com.br`,
	"communication": `whatsapp.com !whatsapp.net wa.me skype.com zoom.us zoom.com t.me telegram.org telegram.me
		discord.com discord.gg discordapp.com !discord.media webex.com !wbx2.com slack.com teams.microsoft.com
		teams.live.com meet.google.com messenger.com signal.org line.me viber.com wechat.com qq.com !trueconf.net
		!mangosip.ru agora.io intercom.io`,
	"social": `facebook.com fb.com !fbcdn.net !fbsbx.com instagram.com !cdninstagram.com threads.com threads.net
		twitter.com x.com t.co !twimg.com linkedin.com !licdn.com pinterest.com !pinimg.com tiktok.com !tiktokcdn.com
		!tiktokcdn-us.com !tiktokcdn-eu.com !tiktokv.com !tiktokv.us !tiktokv.eu !tiktokw.us reddit.com snapchat.com
		!sc-cdn.net !sc-gw.com vk.com vk.ru vkontakte.ru !userapi.com !vkuser.net !vkuserphoto.ru !cdn-vk.ru ok.ru !okcdn.ru
		tumblr.com weibo.com bsky.app quora.com blogspot.com blogger.com wordpress.com medium.com substack.com
		livejournal.com ameblo.jp note.com pikabu.ru myspace.com flickr.com imgur.com linktr.ee disqus.com patreon.com
		xiaohongshu.com kwai.com !kwai.net !kwai-pro.com !kwaipros.com tinder.com !gotinder.com bumble.com change.org
		gravatar.com mastodon.social`,
	"streaming": `youtube.com youtu.be youtube-nocookie.com !googlevideo.com !ytimg.com netflix.com !netflix.net
		!nflxso.net !nflximg.com !nflxvideo.net spotify.com !scdn.co !spotifycdn.com vimeo.com twitch.tv !ttvnw.net
		!live-video.net primevideo.com !amazonvideo.com !pv-cdn.net soundcloud.com roku.com bilibili.com dailymotion.com
		ivi.ru kick.com disneyplus.com !bamgrid.com hulu.com max.com hbomax.com paramountplus.com crunchyroll.com deezer.com
		bandcamp.com youku.com !douyincdn.com amagi.tv !xcal.tv plex.tv !plex.direct pluto.tv globoplay.globo.com
		tv.apple.com music.apple.com`,
	"games": `roblox.com !rbxcdn.com epicgames.com steampowered.com steamcommunity.com !steamserver.net !steamstatic.com
		ea.com playstation.com !playstation.net xbox.com !xboxlive.com !gamepass.com nintendo.com !nintendo.net
		supercell.com riotgames.com !pvp.net ubi.com ubisoft.com blizzard.com battle.net minecraft.net itch.io
		curseforge.com nexusmods.com chess.com poki.com garena.com !easebar.com`,
	"storage": `dropbox.com box.com drive.google.com onedrive.live.com 1drv.ms sharepoint.com icloud.com
		!icloud-content.com mega.nz mega.co.nz mediafire.com wetransfer.com 4shared.com quickconnect.to samsungcloud.com`,
	"shopping": `amazon.com amazon.co.uk amazon.de amazon.co.jp amazon.co.za amazon.fr amazon.ca amazon.in amazon.es
		amazon.it amazon.com.au amazon.com.br amzn.to !media-amazon.com !ssl-images-amazon.com ebay.com ebay.co.uk ebay.de
		shopify.com !myshopify.com shop.app ozon.ru !ozone.ru wildberries.ru wb.ru avito.ru drom.ru alibaba.com
		aliexpress.com taobao.com jd.com temu.com shein.com etsy.com walmart.com target.com bestbuy.com homedepot.com
		lowes.com ikea.com nike.com hm.com rakuten.com rakuten.co.jp allegro.pl otto.de kleinanzeigen.de mobile.de
		coupang.com trendyol.com flipkart.com craigslist.org shopee.com.br shopee.co.id shopee.ph !shopeemobile.com
		mercadolivre.com.br mercadolibre.com mercadolibre.com.ar !mlstatic.com magazineluiza.com.br americanas.com.br
		casasbahia.com.br olx.com.br kabum.com.br netshoes.com.br dafiti.com.br lojasrenner.com.br carrefour.com.br
		leroymerlin.com.br ifood.com.br buscape.com.br webmotors.com.br natura.com.br boticario.com.br centauro.com.br`,
	"news": `cnn.com bbc.com bbc.co.uk nytimes.com theguardian.com forbes.com reuters.com apnews.com washingtonpost.com
		wsj.com bloomberg.com ft.com cnbc.com businessinsider.com npr.org foxnews.com cbsnews.com nbcnews.com usatoday.com
		latimes.com time.com wired.com techcrunch.com theverge.com cnet.com telegraph.co.uk independent.co.uk dailymail.com
		dailymail.co.uk elpais.com elmundo.es lemonde.fr lefigaro.fr bild.de welt.de focus.de spiegel.de t-online.de
		repubblica.it corriere.it onet.pl wp.pl nikkei.com indiatimes.com aljazeera.com dzen.ru msn.com sohu.com sina.com.cn
		163.com weather.com accuweather.com prnewswire.com endpoints.news globo.com !glbimg.com uol.com.br terra.com.br
		r7.com ig.com.br estadao.com.br abril.com.br metropoles.com cnnbrasil.com.br exame.com infomoney.com.br
		gazetadopovo.com.br poder360.com.br correiobraziliense.com.br ebc.com.br band.com.br jovempan.com.br
		climatempo.com.br tecmundo.com.br`,
	"education": `edu edu.br edu.au edu.cn edu.mx edu.ar ac.uk ac.jp ac.in ac.kr wikipedia.org wikimedia.org
		wiktionary.org archive.org doi.org arxiv.org sciencedirect.com researchgate.net springer.com nature.com wiley.com
		oup.com tandfonline.com sagepub.com mdpi.com frontiersin.org ieee.org cambridge.org britannica.com
		merriam-webster.com duolingo.com coursera.org udemy.com khanacademy.org instructure.com classlink.com scribd.com
		slideshare.net ted.com deepl.com translate.google.com !translate.goog biblegateway.com usp.br unicamp.br unesp.br
		ufrj.br ufmg.br ufsc.br ufrgs.br unb.br fgv.br rnp.br scielo.br cnpq.br senai.br brainly.com.br todamateria.com.br
		alura.com.br`,
	"travel": `travel aero booking.com airbnb.com airbnb.com.br tripadvisor.com expedia.com agoda.com skyscanner.net
		marriott.com hilton.com ryanair.com delta.com united.com aa.com uber.com !grab.co openstreetmap.org maps.google.com
		waze.com 2gis.com latamairlines.com voegol.com.br voeazul.com.br decolar.com cvc.com.br 99app.com clickbus.com.br
		localiza.com`,
	"search": `google.com google.com.br google.co.uk google.de google.cn google.com.hk google.fr google.es google.it
		google.ca google.co.jp google.co.in google.com.mx bing.com yahoo.com yahoo.co.jp baidu.com yandex.ru yandex.com
		ya.ru naver.com daum.net duckduckgo.com seznam.cz aol.com 360.cn ecosia.org`,
	"ai": `chatgpt.com !chatgpt.site openai.com claude.ai anthropic.com perplexity.ai character.ai gemini.google.com
		copilot.microsoft.com deepseek.com mistral.ai grok.com midjourney.com cursor.sh cursor.com`,
	"entertainment": `imdb.com fandom.com espn.com go.com mlb.com nba.com nfl.com fifa.com sofascore.com flashscore.com
		goodreads.com wattpad.com deviantart.com behance.net genius.com discogs.com people.com warnerbros.com eventbrite.com
		issuu.com unsplash.com pixabay.com pexels.com ancestry.com ailawandorder.com ge.globo.com lance.com.br espn.com.br
		letras.mus.br cifraclub.com.br adorocinema.com ingresso.com sympla.com.br tudogostoso.com.br`,
	"technology": `microsoft.com office.com office365.com live.com azure.com windows.com microsoftonline.com
		cloud.microsoft visualstudio.com apple.com android.com cloudflare.com aws.amazon.com github.com !github.io
		gitlab.com stackoverflow.com stackexchange.com sourceforge.net launchpad.net wordpress.org adobe.com adobe.io
		macromedia.com opera.com brave.com mozilla.org mozilla.com firefox.com nginx.org nginx.com f5.com apache.org w3.org
		ietf.org rfc-editor.org ntp.org gnu.org debian.org ubuntu.com redhat.com php.net python.org mysql.com jquery.com
		docker.com docker.io jetbrains.com !readthedocs.io sentry.io bugsnag.com datadoghq.com newrelic.com dynatrace.com
		launchdarkly.com okta.com oracle.com ibm.com cisco.com meraki.com opendns.com arubanetworks.com checkpoint.com
		paloaltonetworks.com fortinet.com sophos.com kaspersky.com avast.com mcafee.com trendmicro.com eset.com hp.com
		dell.com lenovo.com asus.com intel.com nvidia.com mediatek.com samsung.com lg.com xiaomi.com mi.com miui.com
		huawei.com vivo.com.cn blackberry.com tencent.com netease.com meta.com ui.com tp-link.com mikrotik.com synology.com
		ring.com life360.com tailscale.com teamviewer.com anydesk.com unity3d.com autodesk.com canva.com figma.com
		capcut.com grammarly.com wps.com atlassian.com !atlassian.net arcgis.com plesk.com cpanel.net wix.com !wixsite.com
		weebly.com squarespace.com digitalocean.com linode.com aliyun.com speedtest.net fast.com ipinfo.io ip-api.com
		ipify.org icanhazip.com oxylabs.io hcaptcha.com fontawesome.com cloudinary.com creativecommons.org googleblog.com
		withgoogle.com ampproject.org docs.google.com bit.ly tinyurl.com registro.br nic.br cgi.br locaweb.com.br totvs.com
		hostgator.com.br`,
	"business": `salesforce.com force.com hubspot.com zendesk.com zoho.com odoo.com bitrix24.ru iiko.it calendly.com
		jotform.com surveymonkey.com qualtrics.com indeed.com glassdoor.com fiverr.com trustpilot.com yelp.com zillow.com
		statista.com mckinsey.com deloitte.com hbr.org iso.org onetrust.com forter.com ups.com usps.com fedex.com dhl.com
		workday.com sap.com servicenow.com docusign.com att.com comcast.com spectrum.com twc.com verizon.com mts.ru rt.ru
		free.fr chinamobile.com correios.com.br reclameaqui.com.br vivo.com.br claro.com.br tim.com.br gupy.io catho.com.br
		vagas.com.br zapimoveis.com.br quintoandar.com.br sebrae.com.br petrobras.com.br`,
	"infrastructure": `!arpa !ipv4only.arpa !resolver.arpa !gstatic.com !googleapis.com !googleusercontent.com
		!googledomains.com !gvt1.com !gvt2.com !ggpht.com !googlezip.net !usercontent.goog !telephony.goog !nel.goog
		pki.goog dns.google !goo.gl !forms.gle !g.page !g.co !share.google !appspot.com !run.app !crashlytics.com
		!recaptcha.net !amazonaws.com !cloudfront.net !a2z.com !aws.dev !amazon.dev !on.aws !awswaf.com
		!awsglobalaccelerator.com !elasticbeanstalk.com amazontrust.com !amazonalexa.com !firetvcaptiveportal.com
		!avsxappcaptiveportal.com !e2ro.com !eeroup.com !immedia-semi.com !akamai.net !akamaiedge.net !akadns.net !akam.net
		!edgekey.net !edgesuite.net !akamaized.net !akamaihd.net !akamaitech.net !akamaitechnologies.com !aaplimg.com
		!apple-dns.net !cdn-apple.com !mzstatic.com !safebrowsing.apple !fastly.net !fastly-edge.com !cloudflare.net
		cloudflare-dns.com !cloudflareinsights.com one.one !workers.dev !pages.dev !trafficmanager.net !office.net
		!windows.net !windowsupdate.com !static.microsoft !azurefd.net !tm-azurefd.net !azurewebsites.net !azureedge.net
		!azure-dns.com !azure-devices.net !msedge.net !a-msedge.net !ax-msedge.net !bx-msedge.net !t-msedge.net
		!spo-msedge.net !spov-msedge.net !wac-msedge.net !dual-s-msedge.net !msftconnecttest.com !msftncsi.com !msftauth.net
		!msidentity.com !sfx.ms !svc.ms !live.net !exp-tas.com !footprintdns.com !usgovcloudapi.net !appcenter.ms
		!githubusercontent.com !gtld-servers.net !root-servers.net !nstld.com !ripn.net !3gppnetwork.org !domaincontrol.com
		!registrar-servers.com !dnsowl.com !dns-parking.com !namebrightdns.com !name-services.com !worldnic.com
		!orderbox-dns.com !squarespacedns.com !ui-dns.com !gandi-ns.fr !share-dns.com !lwsdns.com !herokudns.com
		!herokuapp.com !vercel.app !vercel-dns-3.com !vercel-dns-016.com !vercel-dns-017.com !netlify.app !yahoodns.net
		!impervadns.net !hstgr.net !webhostbox.net !namecheaphosting.com gandi.net godaddy.com namecheap.com name.com
		porkbun.com nic.ru reg.ru markmonitor.com verisign.com dnsmadeeasy.com cloudns.net duckdns.org dyndns.org no-ip.com
		ddnss.de afternic.com sedo.com dropcatch.com hugedomains.com buydomains.com expireddomains.com parklogic.com
		!abovedomains.com hosting24.com hostgator.com bluehost.com dreamhost.com spaceweb.pro selectel.ru netangels.ru
		timeweb.ru beget.ru webempresa.eu ovh.net uk.com it.com digicert.com globalsign.com !lencr.org !b-cdn.net
		!bunnyinfra.net !cdn77.org !jsdelivr.net unpkg.com !gcdn.co !wp.com !typekit.net !adobe.net !cookielaw.org
		!yandex.net !yandexcloud.net !yccdn.ru !trbcdn.net !edgecdn.ru !ngenix.net !cdnvideo.ru !imgsmail.ru !geobasket.ru
		!telecid.ru !stbid.ru !cmediahub.ru !mhverifier.ru !aliyuncs.com !alidns.com !alibabadns.com !alicdn.com
		!aliyuncsslbintl.com !alipaydns.com !hichina.com !tbcache.com !kunluncan.com !queniuaa.com !cdngslb.com !jomodns.com
		!shifen.com !bdydns.com !dnspod.net !myqcloud.com !tencent-cloud.net !dnse0.com !dnse2.com !ksyuncdn.com !ks-cdn.com
		!wsdvs.com !wswebcdn.com !cdn20.com !ovscdns.com !wcdnga.com !whecloud.com !qlivecdn.com !cdnbuild.net !enacdn.net
		!edgcdn.net !crcdn.pro !cdnhwc1.com !cdnhwc2.com !myhuaweicloud.com !hicloud.com !dbankcloud.com !dbankcloud.ru
		!hihonorcloud.com !vedcdnlb.com !vecdnlb.com !vedsalb.com !volcfcdndvs.com !volcgslb.com !bytefcdn.com
		!bytefcdn-oversea.com !byteoversea.net !byteglb.com !bytedns1.com !ibyteimg.com !ttdns2.com !rocket-cdn.com
		!capcutapi.com !nease.net !ezviz7.com !ezvizlife.com !ys7.com !hicloudcam.com !eye4.cn !wyzecam.com !tplinkcloud.com
		!myfritz.net !keenetic.io !miwifi.com !xiaomi.net !heytapmobile.com !heytapdl.com !allawnos.com !shalltry.com
		!palmplaystore.com !vivoglobal.com !leiniao.com !vidaahub.com !samsungqbe.com !samsungcloudsolution.com
		!samsungapps.com !samsungosp.com !360safe.com !avcdn.net !kaspersky-labs.com !bitdefender.net !sentinelone.net
		!cloudsink.net !goskope.com !zpath.net !skyhigh.cloud !nexthink.cloud !lsrelayaccess.com !online-metrix.net
		!px-cloud.net !nr-data.net !browser-intake-datadoghq.com !statsigapi.net !prodregistryv2.org !featureassets.org
		!shopifysvc.com !grammarly.io !oraclecloud.com !firefox-portal-detection.com !comcast.net !telekom.net !virginm.net
		!att.net !gwfb.net !imcmdb.net !w2rt6byl5nf1opmc-a.com !h264.io !dotaplabs.net !libp2p.direct !0xrpc.io
		!nodeflix.net !pushy.io !wpguardian.io !wpguardian.com !supertms.com !skybridge.click !dextrodedenda.top
		publicnode.com`,
}
