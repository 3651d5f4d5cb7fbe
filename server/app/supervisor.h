/* `cellsight supervise [--check] FOLDER`: runs one kernel under a tool, with no Jupyter server.
 *
 * The supervisor has the process id that the kernel's client knows, and lives as long as the
 * kernel. If the tool cannot start it, the supervisor becomes the plain kernel, with the reason in
 * CELLSIGHT_FAILURE. With `--check` it only prints why it would fail, as an error in JSON.
 *
 * FOLDER is private, and removed in the end. These files are in it:
 *
 *   order.json  `choice`: {tool, args}, with null for the flags of the settings.
 *               `kernel`: as session_create takes it.
 *               `user`: {root, data_folder, inherited}, as the daemon takes them.
 *               `required`: true to fail, instead of starting a plain kernel.
 *   carried     Optional. What one kernel leaves for the next, which finds its path in
 *               CELLSIGHT_CARRIED. Only they read it.
 *   sockets     A link to the folder of the daemon's sockets.
 *   again       Made by a kernel that ends in order to be started with its new choice. */
#pragma once

int cli_supervise(int argc, char **argv);
