// Runs a command, and closes its console once a line arrives on standard input.
//
// Wine has no console window to close, so this does what Windows does then: it starts a thread in the
// process that calls its handlers with CTRL_CLOSE_EVENT.

#include <stdio.h>
#include <windows.h>

int main(int count, char **arguments) {
  STARTUPINFOA startup = {.cb = sizeof startup};
  PROCESS_INFORMATION child;
  if (count != 2 || !CreateProcessA(NULL, arguments[1], NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
    return 2;
  }
  getchar();
  void *handlers = (void *)GetProcAddress(GetModuleHandleA("kernelbase.dll"), "CtrlRoutine");
  CreateRemoteThread(child.hProcess, NULL, 0, handlers, (void *)CTRL_CLOSE_EVENT, 0, NULL);
  if (WaitForSingleObject(child.hProcess, 30000) != WAIT_OBJECT_0) {
    TerminateProcess(child.hProcess, 1);
    return 1;
  }
  return 0;
}
