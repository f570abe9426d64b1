#pragma once

namespace spanio::launcher {

/// Prints what this spanio was built for and where it runs. Returns whether it would load: at all, and into `program`
/// unless that is null.
bool doctor(const char* program);

}  // namespace spanio::launcher
