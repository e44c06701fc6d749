/*
 * Adds GL_AMD_performance_monitor, which llvmpipe lacks, to a GL driver. Its one group has three
 * counters, and can count two at once. The first is the number of the measurement, in 64 bits, and
 * the second is always 12.5%.
 */
#include <GL/glcorearb.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static GLuint measurements;

static void *find_real(const char *name)
{
	return ((void *(*)(const char *))dlsym(RTLD_NEXT, "eglGetProcAddress"))(name);
}

static const GLubyte *GetStringi(GLenum name, GLuint index)
{
	return index ? ((PFNGLGETSTRINGIPROC)find_real("glGetStringi"))(name, index)
		     : (const GLubyte *)"GL_AMD_performance_monitor";
}

static void GetPerfMonitorGroupsAMD(GLint *count, GLsizei room, GLuint *groups)
{
	*count = room > 0;
	*groups = 5;
}

static void GetPerfMonitorCountersAMD(GLuint group, GLint *count, GLint *most_at_once, GLsizei room,
				      GLuint *counters)
{
	*count = group == 5 ? 3 : 0;
	*most_at_once = 2;
	for (GLint i = 0; i < *count && i < room; i++)
		counters[i] = (GLuint)i;
}

static void GenPerfMonitorsAMD(GLsizei count, GLuint *monitors)
{
	*monitors = (GLuint)count;
}

static void SelectPerfMonitorCountersAMD(GLuint monitor, GLboolean is_on, GLuint group, GLint count)
{
	if (monitor != 1 || !is_on || group != 5 || count != 2)
		abort();
}

static void BeginPerfMonitorAMD(void)
{
	measurements++;
}

static void EndPerfMonitorAMD(void)
{
}

static void DeletePerfMonitorsAMD(void)
{
}

static void GetPerfMonitorCounterDataAMD(GLuint monitor, GLenum name, GLsizei room, GLuint *data,
					 GLint *written)
{
	const GLuint words[] = { 5, 0, measurements, 1, 5, 1, 0x41480000 /* 12.5 */ };
	*written = monitor && name == GL_PERFMON_RESULT_AMD && room >= (GLsizei)sizeof(words)
			   ? sizeof(words)
			   : 0;
	memcpy(data, words, (size_t)*written);
}

static void GetPerfMonitorCounterStringAMD(GLuint group, GLuint counter, GLsizei room,
					   const GLsizei *length, GLchar *name)
{
	(void)group, (void)length;
	snprintf(name, (size_t)room, "%s", counter ? "ALU busy" : "Cycles");
}

static void GetPerfMonitorCounterInfoAMD(GLuint group, GLuint counter, GLenum name, GLuint *type)
{
	(void)group, (void)name;
	*type = counter ? GL_PERCENTAGE_AMD : GL_UNSIGNED_INT64_AMD;
}

#define OFFER(function)                            \
	{                                          \
		"gl" #function, (void *)(function) \
	}

void *eglGetProcAddress(const char *name);
void *eglGetProcAddress(const char *name)
{
	static const struct {
		const char *name;
		void *function;
	} all[] = { OFFER(GetStringi),
		    OFFER(GetPerfMonitorGroupsAMD),
		    OFFER(GetPerfMonitorCountersAMD),
		    OFFER(GenPerfMonitorsAMD),
		    OFFER(SelectPerfMonitorCountersAMD),
		    OFFER(BeginPerfMonitorAMD),
		    OFFER(EndPerfMonitorAMD),
		    OFFER(DeletePerfMonitorsAMD),
		    OFFER(GetPerfMonitorCounterDataAMD),
		    OFFER(GetPerfMonitorCounterStringAMD),
		    OFFER(GetPerfMonitorCounterInfoAMD) };
	for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++)
		if (strcmp(all[i].name, name) == 0)
			return all[i].function;
	return find_real(name);
}
