#pragma once

/// The language, the runtime, the algorithms, compression and search. Files, arrays, Parquet,
/// seeking and the host engine have headers of their own.

#include "billow/algorithms.hpp"
#include "billow/bytes.hpp"
#include "billow/certify.hpp"
#include "billow/collective.hpp"
#include "billow/compress.hpp"
#include "billow/control.hpp"
#include "billow/decompress.hpp"
#include "billow/device.hpp"
#include "billow/error.hpp"
#include "billow/kernel.hpp"
#include "billow/reflect.hpp"
#include "billow/search.hpp"
#include "billow/threads.hpp"
#include "billow/workgroup.hpp"
