"""Every limit on input, in one place. `docs/limits.md` states them for users."""

MIB = 1 << 20

MIN_QUERY_CHARS = 2
MAX_QUERY_CHARS = 4_000
MAX_QUERIES = 5  # in one request to /search
MAX_DOMAINS = 100  # in each of a call's two lists
MAX_URL_CHARS = 2_048
MAX_COUNT = 20
MIN_TOKENS = 100
MAX_TIMEOUT_SECONDS = 600

MAX_REPLY_BYTES = 4 * MIB  # from a provider, after decompression
MAX_PAGE_BYTES = 10 * MIB  # a page or a local document, after decompression
MAX_PAGE_NESTING = 500
MAX_PDF_PAGES = 2_000
MAX_REDIRECTS = 5
MAX_REQUEST_BYTES = MIB  # a hook's event, or a call to the HTTP API
MAX_BATCH_MESSAGES = 100  # in one JSON-RPC batch
MAX_SETTINGS_BYTES = MIB
MAX_SETTING_NUMBER = 10**15  # JavaScript, and so the dashboard, would round one that is much larger

MAX_FILE_SECTIONS = 50_000  # of one document in a docs folder
MAX_DOCS_FILES = 50_000  # in one folder
MAX_INDEXED_PAGES = 10_000  # of one site or repository
MAX_REPOSITORY_FILE_BYTES = 2 * MIB
MAX_UNPACKED_ARCHIVE_BYTES = 128 * MIB  # of a repository. A larger one is read file by file
MAX_PACKAGES = 5  # in one search
MAX_SOURCE_BYTES = 64 * MIB  # of one package, that a search scans
MAX_PROJECT_DEPTH = 4  # folders below a repository's root or the working directory, in a search for environments
MAX_PROJECT_FOLDERS = 2_000  # in that search
MAX_USE_FOLDERS = 20_000  # of a project, in a search for its uses of a changed API
MAX_USE_BYTES = 64 * MIB  # of source, in that search
MAX_USE_FILE_BYTES = MIB
MAX_NOTES_PAGES = 40  # fetched for the release notes of one range of versions
MAX_GIT_INDEX_BYTES = 256 * MIB
MAX_PACKAGE_NAME_CHARS = 214
MAX_VERSION_CHARS = 100
MAX_DOWNLOAD_BYTES = 512 * MIB  # of one version with its dependencies, unpacked
MAX_DOWNLOAD_FILES = 50_000
MAX_DOWNLOAD_DEPENDENCIES = 20
MAX_DOWNLOAD_SECONDS = 300
MAX_INDEXING_SECONDS = 300  # without a document being indexed, as while a package's API is parsed
MAX_INDEXING_MEMORY = 2_048 * MIB
MAX_INDEX_BYTES = 2_048 * MIB  # of all indexes and generated docs, but for those of the `docs` setting
MAX_HISTORY_ENTRIES = 200
