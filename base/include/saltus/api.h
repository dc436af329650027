#ifndef SALTUS_API_H_
#define SALTUS_API_H_

// Marks what the shared library exports. Everything else is hidden.
#define SALTUS_API __attribute__((visibility("default")))

#endif  // SALTUS_API_H_
