#include "job.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static const char *const features[] = {"plain",   "json",  "form",     "multipart",
                                       "signing", "gzip",  "redirect", "pages",
                                       "metrics", "spans", "journal",  NULL};
static const char *const interfaces[] = {"async", "blocking", "loop", NULL};

void job_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    _Exit(EXIT_FAILURE);
}

void *job_need(void *pointer)
{
    if (!pointer)
        job_fail("out of memory");
    return pointer;
}

void job_report(const char *name, double value)
{
    printf("{\"%s\": %f}\n", name, value);
    (void)fflush(stdout);
}

void job_check(const struct job *job, long status, const char *body, size_t length)
{
    if (status != 200 || length != job->reply.length || memcmp(body, job->reply.data, length) != 0)
        job_fail("wrong reply: status %ld, %zu bytes: %.*s", status, length,
                 length < 200 ? (int)length : 200, body);
}

void job_sign(const char *body, size_t length, char signature[JOB_SIGNATURE_SIZE])
{
    (void)snprintf(signature, JOB_SIGNATURE_SIZE, "%lu", crc32_z(0, (const Bytef *)body, length));
}

static struct bytes read_file(const char *path)
{
    struct stat facts;
    FILE *file = fopen(path, "re");
    if (!file || fstat(fileno(file), &facts) != 0)
        job_fail("cannot read %s", path);
    struct bytes bytes = {job_need(malloc((size_t)facts.st_size + 1)), 0};
    bytes.length = fread(bytes.data, 1, (size_t)facts.st_size, file);
    (void)fclose(file);
    return bytes;
}

static unsigned choose(const char *const *names, const char *name)
{
    for (unsigned index = 0; names[index]; index++)
        if (strcmp(names[index], name) == 0)
            return index;
    job_fail("there is no \"%s\"", name);
}

/* A count's code is where it goes in the job, past the codes that are letters. */
#define COUNT(name, field)                                               \
    {                                                                    \
        name, required_argument, NULL, 256 + offsetof(struct job, field) \
    }

static const struct option flags[] = {
    COUNT("attempts", attempts),
    COUNT("calls", calls),
    COUNT("http2", http2),
    COUNT("in-flight", in_flight),
    COUNT("may-fail", may_fail),
    COUNT("rate", rate),
    COUNT("reuse", reuse),
    COUNT("seconds", seconds),
    COUNT("share-client", share_client),
    COUNT("share-group", share_group),
    COUNT("threads", threads),
    {"body", required_argument, NULL, 'b'},
    {"cacert", required_argument, NULL, 'c'},
    {"feature", required_argument, NULL, 'f'},
    {"interface", required_argument, NULL, 'i'},
    {"journal", required_argument, NULL, 'j'},
    {"reply", required_argument, NULL, 'r'},
    {"set", required_argument, NULL, 's'},
    {NULL, 0, NULL, 0},
};

const struct job *job_read(int argc, char **argv)
{
    static struct job job = {.calls = 1, .in_flight = 1, .attempts = 1, .threads = 1};
    size_t setting_count = 0;
    for (int code = 0; (code = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (code >= 256)
            *(size_t *)(void *)((char *)&job + code - 256) = strtoul(optarg, NULL, 10);
        else if (code == 'b')
            job.body = read_file(optarg);
        else if (code == 'c')
            job.cacert = optarg;
        else if (code == 'f')
            job.feature = (enum feature)choose(features, optarg);
        else if (code == 'i')
            job.interface = (enum interface)choose(interfaces, optarg);
        else if (code == 'j')
            job.journal = optarg;
        else if (code == 'r')
            job.reply = read_file(optarg);
        else if (code == 's' && setting_count < JOB_MAX_SETTINGS)
            job.settings[setting_count++] = optarg;
        else
            job_fail("bad usage: see job.h");
    }
    job.urls = argv + optind;
    job.url_count = (size_t)(argc - optind);
    if (job.url_count == 0 || !job.reply.data)
        job_fail("a job needs --reply and a URL");
    if (job.feature == FEATURE_JSON || job.feature == FEATURE_FORM)
        job.value = job_need(json_loadb(job.body.data, job.body.length, 0, NULL));
    return &job;
}
