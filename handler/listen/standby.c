#include "handler/listen/standby.h"

#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "handler/clock.h"
#include "handler/listen/pool.h"
#include "handler/signals.h"

enum { STANDBY_MS = 1000, STACK_USED = 16 << 10, HEAP_USED = 32 << 10 };

static struct {
	void (*handle)(int connection);
	bool is_trusted, is_wanted;
	int channel; /* -1 while none is waiting */
	size_t place;
	int64_t deadline;
} standby = {.channel = -1, .deadline = NEVER};

/* A message that carries one descriptor. */
struct parcel {
	struct msghdr message;
	struct iovec part;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *wrap(struct parcel *parcel)
{
	*parcel = (struct parcel){.part = {&parcel->byte, 1},
	                          .message = {.msg_iov = &parcel->part,
	                                      .msg_iovlen = 1,
	                                      .msg_control = parcel->control,
	                                      .msg_controllen = sizeof parcel->control}};
	return CMSG_FIRSTHDR(&parcel->message);
}

static void populate(uintptr_t start, size_t length, int how)
{
	uintptr_t offset = start % getpagesize();

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers */
	madvise((void *)(start - offset), length + offset, how);
}

/* fork copies no page table of a mapped file, so all code would be faulted in again. */
static int populate_code(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++)
		if (part->p_type == PT_LOAD && !(part->p_flags & PF_W))
			populate(object->dlpi_addr + part->p_vaddr, part->p_memsz,
			         MADV_POPULATE_READ);
	return 0;
}

static void warm_up(void)
{
	void *heap = malloc(HEAP_USED);

	dl_iterate_phdr(populate_code, NULL);
	populate((uintptr_t)heap, HEAP_USED, MADV_POPULATE_WRITE);
	free(heap);
	populate((uintptr_t)__builtin_frame_address(0) - STACK_USED, STACK_USED,
	         MADV_POPULATE_WRITE);
}

static int await_connection(int from_listener)
{
	struct parcel parcel;
	const struct cmsghdr *header = wrap(&parcel);
	int connection = -1;

	warm_up();
	if (recvmsg(from_listener, &parcel.message, MSG_CMSG_CLOEXEC) > 0 &&
	    header->cmsg_type == SCM_RIGHTS)
		memcpy(&connection, CMSG_DATA(header), sizeof connection);
	close(from_listener);
	return connection;
}

static _Noreturn void become_handler(int connection)
{
	if (connection >= 0)
		standby.handle(connection);
	_exit(0);
}

static void start(void)
{
	int ends[2];

	standby_dismiss();
	standby.is_wanted = false;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	standby.channel = ends[0];
	standby.deadline = clock_now() + STANDBY_MS;
	if (pool_fork(&standby.place, standby.is_trusted) == 0)
		become_handler(await_connection(ends[1]));
	close(ends[1]);
}

static bool give(int connection)
{
	struct parcel parcel;
	struct cmsghdr *header = wrap(&parcel);

	*header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof connection),
	                           .cmsg_level = SOL_SOCKET,
	                           .cmsg_type = SCM_RIGHTS};
	memcpy(CMSG_DATA(header), &connection, sizeof connection);

	bool given = sendmsg(standby.channel, &parcel.message, MSG_NOSIGNAL) > 0;
	standby_dismiss();
	return given;
}

void standby_configure(void (*handle)(int connection), bool is_trusted)
{
	standby.handle = handle;
	standby.is_trusted = is_trusted;
}

bool standby_hand_over(int connection, size_t *place)
{
	standby.is_wanted = true;
	*place = standby.place;
	if (standby.channel >= 0 && give(connection))
		return true;

	pid_t pid = pool_fork(place, standby.is_trusted);
	if (pid == 0)
		become_handler(connection);
	return pid > 0;
}

int standby_poll(struct pollfd *watched, nfds_t count)
{
	if (standby.is_wanted && pool_is_empty())
		start();

	int ready = signals_poll(watched, count, standby.deadline);
	if (ready == 0)
		standby_dismiss();
	return ready;
}

void standby_dismiss(void)
{
	if (standby.channel >= 0)
		close(standby.channel);
	standby.channel = -1;
	standby.deadline = NEVER;
}
