/* Hands requests to a function as nginx does: a URI lies in the request's text, with no NUL. */
#include <string.h>

typedef struct { size_t len; unsigned char *data; } ngx_str_t;
typedef struct { ngx_str_t uri; struct { unsigned long status; } headers_out; } ngx_http_request_t;

__attribute__((noipa)) void ngx_http_log_request(ngx_http_request_t *r) { __asm__ volatile("" : : "r"(r) : "memory"); }

static void serve(char *text, unsigned long status)
{
	char *uri = strchr(text, '/');

	ngx_http_log_request(&(ngx_http_request_t){ { strcspn(uri, " "), (unsigned char *)uri }, { status } });
}

int main(void)
{
	serve("GET /index.html HTTP/1.1\r\nHost: a\r\n", 200);
	serve("GET /index.html HTTP/1.1\r\nHost: b\r\n", 200);
	serve("GET /index.html HTTP/1.1\r\nHost: c\r\n", 304);
	serve("GET /gone HTTP/1.1\r\nHost: a\r\n", 404);
	return 0;
}
