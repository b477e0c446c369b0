#include "refusals.h"

#include "flags.h"
#include "say.h"

/* The flags of curl that are left out, as is_listed reads them. The first match counts. */
static const struct {
    const char *flags;
    const char *instead;
} refusals[] = {
    {"-k --insecure --proxy-insecure",
     "certificates are always verified; trust one with --cacert FILE"},
    {"-Z --parallel* -: --next --fail-early --remote-name-all", "steady batch makes many calls"},
    {"--location-trusted", "credentials never follow a redirect to another origin; use -L"},
    {"--follow", "-L follows redirects where that is safe"},
    {"--out-null", "use -o /dev/null"},
    {"--post301 --post302 --post303",
     "a write follows only a 307 or 308; send it to the new URL yourself"},
    {"-J --remote-header-name", "a server never chooses a file's name; use -O or -o FILE"},
    {"-R --remote-time", "set the time with touch -d, from -w '%header{last-modified}'"},
    {"--clobber --no-clobber --skip-existing", "test for the file first: [ -e FILE ] || steady"},
    {"--xattr --create-file-mode",
     "set it on the file afterwards; a new file's mode follows umask"},
    {"-c --cookie-jar -j --junk-session-cookies",
     "there is no cookie jar; read cookies with -D FILE, and send one with -b NAME=VALUE"},
    {"-z --time-cond", "send -H 'If-Modified-Since: DATE'"},
    {"--etag-*", "read it with -w '%header{etag}', and send -H 'If-None-Match: ETAG'"},
    {"--max-filesize", "--max-response-size limits what standard output gets"},
    {"--limit-rate", "pipe -N through pv -L; --rate limits requests"},
    {"-Y --speed-limit -y --speed-time", "--idle-timeout ends an attempt that has stopped moving"},
    {"--anyauth --digest --negotiate --ntlm* --delegation --krb --service-name --sasl-* "
     "--login-options",
     "a login that negotiates would send a write twice; use -u or --bearer"},
    {"-U --proxy-user", "put the login in the proxy's URL: -x http://USER:PASSWORD@HOST:PORT"},
    {"--socks* --preproxy", "name the kind of proxy in its URL: -x socks5h://HOST:PORT"},
    {"-p --proxy*", "-x URL is the only setting for a proxy, and https is always tunnelled"},
    {"--connect-to --dns-* --doh-*", "--resolve HOST:PORT:ADDRESS chooses the address"},
    {"--interface --local-port --happy-eyeballs-timeout-ms",
     "the system chooses the route; -4 and -6 choose the family"},
    {"--abstract-unix-socket", "--unix-socket takes a socket that has a file"},
    {"--capath --ca-native --dump-ca-embed",
     "the system's authorities are trusted, or those of --cacert FILE"},
    {"--cert-type --key-type --engine", "--cert and --key take PEM; convert the file with openssl"},
    {"--cert-status --crlfile", "revocation is not checked; --pinnedpubkey accepts one key only"},
    {"-1 -2 -3 --ssl* --tls* --ciphers --ech --sigalgs --curves --false-start --egd-file "
     "--random-file "
     "--no-sessionid",
     "--tlsv1.2 and --tlsv1.3 set the oldest version, and the rest of TLS is libcurl's default"},
    {"-0 --http0.9 --http1.0 --http3* --alt-svc --no-alpn --no-npn",
     "--http1.1, --http2 and --http2-prior-knowledge are the choices"},
    {"--hsts --proto-default", "write https:// in the URL, and insist on it with --proto =https"},
    {"--proto-redir", "--proto covers redirects too, and none leads from https to http"},
    {"--path-as-is --request-target", "the path comes from the URL, with its . and .. resolved"},
    {"--disallow-username-in-url", "check the URL first; a login in it is sent"},
    {"--trace* --libcurl", "-v shows each attempt with its headers, and --report FILE its timings"},
    {"--stderr", "redirect standard error in the shell, with 2>FILE"},
    {"--raw --tr-encoding --ignore-content-length",
     "a body is always checked against its framing, and is decoded only under --compressed"},
    {"--crlf -B --use-ascii --form-escape", "convert the text first; it is sent as it is"},
    {"--variable --expand-*", "let the shell fill it in; --header-env keeps a secret out of sight"},
    {"-M --manual", "see man steady"},
    {"--tcp-* --mptcp --ip-tos --vlan-priority --keepalive* --no-keepalive --expect100-timeout "
     "--styled-output --no-styled-output "
     "--suppress-connect-headers --haproxy-*",
     "it cannot be changed, so leave it out"},
    {"-a --append -l --list-only -P -Q --quote -t --telnet-option --ftp-* --tftp-* --mail-* "
     "--disable-ep* --hostpub* --pubkey --knownhosts --ipfs-gateway --upload-flags "
     "--compressed-ssh --metalink",
     "steady speaks only HTTP and HTTPS; use curl for other protocols"},
};

bool refuse_flag(const char *argument, size_t length)
{
    size_t i = 0;
    while (i < COUNT(refusals) && !is_listed(refusals[i].flags, argument, length))
        i++;
    return complain("there is no flag %.*s: %s", (int)length, argument,
                    i < COUNT(refusals) ? refusals[i].instead : "see --help");
}
