/* aclAppLog. It is variadic, which stable Rust cannot define. */

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ERROR_LEVEL = 3, SILENT_LEVEL = 4, MAX_LINE = 1024 };

static unsigned lowest_level(void) {
    const char *setting = getenv("ASCEND_GLOBAL_LOG_LEVEL");
    unsigned level;
    return setting && sscanf(setting, "%u", &level) == 1 && level <= SILENT_LEVEL ? level : ERROR_LEVEL;
}

__attribute__((visibility("hidden"))) void ascend_sim_app_log(
    unsigned level, const char *function, const char *file, uint32_t line, const char *format, ...) {
    static const char *const names[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    static const char mark[] = "...[truncated]";
    char message[MAX_LINE], entry[MAX_LINE];
    va_list arguments;
    if (!function || !file || !format || level > ERROR_LEVEL || level < lowest_level()) return;
    va_start(arguments, format);
    if (vsnprintf(message, MAX_LINE, format, arguments) < 0) strcpy(message, "(bad format)");
    va_end(arguments);
    if (snprintf(entry, MAX_LINE, "%s:%s:%u: \"%s\"", function, file, line, message) >= MAX_LINE)
        strcpy(entry + MAX_LINE - sizeof mark, mark);
    fprintf(stderr, "[%s] APP %s\n", names[level], entry);
}
