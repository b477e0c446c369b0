/* The few things done to sockets outside libcurl. */
#ifndef SY_OS_SOCKET_H
#define SY_OS_SOCKET_H

#include "base/common.h"

struct sockaddr;

/* A socket that exec closes, or -1 with errno set. */
int sy_socket_open(int family, int type, int protocol);

/* Its local port: 0 until it has one, and -1 for a kind that has none. */
int sy_socket_port(int fd);

/* Writes an IP address with its port, and for any other kind nothing. */
void sy_socket_name_peer(const struct sockaddr *address, char *text, size_t size);

/* How many bytes have ever arrived on a TCP socket, or 0 if that is not known. */
uint64_t sy_socket_bytes_received(int fd);

bool sy_socket_peer_has_closed(int fd);

/* Whether there are bytes to read, or their end. */
bool sy_socket_has_input(int fd);

/* In a forked child: keeps the number in use, but cuts it off from the parent's connection. */
bool sy_socket_disown(int fd);

/* How many descriptors this process may have. */
size_t sy_descriptor_limit(void);

#endif
