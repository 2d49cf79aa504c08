const NAMES = new Set(
  `abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex copyright
  credits delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash
  help hex id input int isinstance issubclass iter len license list locals map max memoryview min next object oct open
  ord pow print property quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple type
  vars zip Ellipsis NotImplemented BaseException BaseExceptionGroup Exception ExceptionGroup GeneratorExit
  KeyboardInterrupt StopAsyncIteration StopIteration SystemExit Warning`.split(/\s+/),
);
const ERRORS = new Set(
  `Arithmetic Assertion Attribute BlockingIO BrokenPipe Buffer ChildProcess Connection ConnectionAborted
  ConnectionRefused ConnectionReset EOF Environment FileExists FileNotFound FloatingPoint IO Import Indentation Index
  Interrupted IsADirectory Key Lookup Memory ModuleNotFound Name NotADirectory NotImplemented OS Overflow Permission
  ProcessLookup PythonFinalization Recursion Reference Runtime Syntax System Tab Timeout Type UnboundLocal Unicode
  UnicodeDecode UnicodeEncode UnicodeTranslate Value Windows ZeroDivision`.split(/\s+/),
);
const WARNINGS =
  /^(Bytes|Deprecation|Encoding|Future|Import|PendingDeprecation|Resource|Runtime|Syntax|Unicode|User)Warning$/;
// IPython's names, and those of Python 2, which old code uses behind a test of the version.
const BORROWED =
  /^(get_ipython|display|In|Out|_\d*|__\w*|unicode|basestring|long|unichr|xrange|raw_input|reveal_type)$/;

/** Whether a name may be read with nothing in the program to define it. */
export function isPredefined(name: string): boolean {
  const isError = name.endsWith("Error") && ERRORS.has(name.slice(0, -"Error".length));
  return NAMES.has(name) || isError || WARNINGS.test(name) || BORROWED.test(name);
}
