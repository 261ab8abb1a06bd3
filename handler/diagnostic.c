#include "handler/diagnostic.h"

#include <syslog.h>
#include <unistd.h>

#include "filters/escape.h"
#include "handler/file.h"

static bool use_syslog;

void diagnostic_use_syslog(void)
{
	openlog("cmdbridge", LOG_PID, LOG_DAEMON);
	use_syslog = true;
}

void diagnose(const char *format, ...)
{
	struct buffer text = {0}, line = {0};
	va_list arguments;

	va_start(arguments, format);
	buffer_vformat(&text, format, arguments);
	va_end(arguments);
	escape_for_terminal(&line, text.data, text.length);
	if (use_syslog) {
		syslog(LOG_INFO, "%s", buffer_text(&line));
	} else {
		buffer_print(&line, "\n");
		file_write(STDERR_FILENO, line.data, line.length);
	}
	buffer_free(&text);
	buffer_free(&line);
}
