"""nginx and HAProxy in front of a server, each set up in the ways that operators commonly do.

A gateway listens on loopback, with and without TLS and HTTP/2, and on a Unix socket for calls that
name a provider's host."""

from interop import certificate, free_ports, listening, need_program, scratch_folder, start_server

MAINTENANCE_PAGE = ("HTTP/1.1 503 Service Unavailable\r\nRetry-After: 0\r\n"
                    "Content-Type: text/html\r\nContent-Length: 9\r\n\r\nBack soon")


class Gateway:
    def __init__(self, server, setup=""):
        self.folder = scratch_folder()
        self.port, tls_port = free_ports(2)
        self.socket = self.folder / "socket"
        self.url = f"http://127.0.0.1:{self.port}"
        self.tls_url = f"https://127.0.0.1:{tls_port}"
        (self.folder / "maintenance.http").write_text(MAINTENANCE_PAGE, newline="")
        text = self.CONFIGURATION.replace("SETUP", setup)
        words = {"FOLDER": self.folder, "PORT": self.port, "SECURE": tls_port, "PEM": certificate(),
                 "UPSTREAM": "%s:%d" % server.server_address}
        for name, value in words.items():
            text = text.replace(name, str(value))
        (self.folder / "conf").write_text(text)
        start_server([need_program(self.PROGRAM), *self.FLAGS, self.folder / "conf"],
                     listening(tls_port))


class Nginx(Gateway):
    PROGRAM, FLAGS = "nginx", ("-e", "stderr", "-c")
    CONFIGURATION = """
        daemon off; master_process off; pid FOLDER/pid; error_log stderr;
        events {}
        http {
            access_log off;
            client_body_temp_path FOLDER/temp; proxy_temp_path FOLDER/temp;
            fastcgi_temp_path FOLDER/temp; uwsgi_temp_path FOLDER/temp; scgi_temp_path FOLDER/temp;
            upstream shop { server UPSTREAM max_fails=0; server UPSTREAM max_fails=0; }
            server {
                listen unix:FOLDER/socket; listen 127.0.0.1:PORT; listen 127.0.0.1:SECURE ssl http2;
                ssl_certificate PEM; ssl_certificate_key PEM;
                root FOLDER;
                location / { proxy_pass http://shop; SETUP }
                location /pages/ { alias FOLDER/; }
                location @static { try_files /maintenance.http =500; }
                location @down { add_header Retry-After 0 always; return 503 'Back soon'; }
            }
        }"""
    ERROR_PAGE = "proxy_intercept_errors on; error_page 500 502 504 =503 @down;"
    REDIRECT = "error_page 502 http://127.0.0.1:PORT/pages/maintenance.http;"
    MISSING_PAGE = "error_page 502 /pages/missing.html;"
    STATIC_PAGE = "error_page 502 @static;"
    RETRIES = "proxy_next_upstream error timeout non_idempotent;"
    IMPATIENT = "proxy_read_timeout 50ms;"


class HAProxy(Gateway):
    PROGRAM, FLAGS = "haproxy", ("-db", "-f")
    CONFIGURATION = """
        global
            maxconn 200
            nbthread 1
        listen shop
            mode http
            timeout connect 60s
            timeout client 60s
            timeout server 60s
            bind unix@FOLDER/socket
            bind 127.0.0.1:PORT
            bind 127.0.0.1:SECURE ssl crt PEM alpn h2,http/1.1
            server one UPSTREAM
            SETUP
        """.rstrip(" ")
    ERROR_PAGE = ("errorfile 502 FOLDER/maintenance.http\n"
                  "http-response return status 503 hdr Retry-After 0 content-type text/html "
                  "string Soon if { status 500 }")
    REDIRECT = "errorloc 502 http://127.0.0.1:PORT/pages/maintenance.http"
    RETRIES = "retries 1\nretry-on empty-response"
    IMPATIENT = "timeout server 50ms"
