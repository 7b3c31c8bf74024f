#include <cstdlib>

// Debian's static libarchive decrypts zip files with Nettle, whose licence does not suit static
// linking. It calls these only once it has a passphrase, and it is never given one.
#define CUWHY_NEVER_CALLED(name) \
  extern "C" [[gnu::weak, gnu::visibility("hidden")]] void name() { std::abort(); }
CUWHY_NEVER_CALLED(nettle_aes128_encrypt)
CUWHY_NEVER_CALLED(nettle_aes128_set_encrypt_key)
CUWHY_NEVER_CALLED(nettle_aes192_encrypt)
CUWHY_NEVER_CALLED(nettle_aes192_set_encrypt_key)
CUWHY_NEVER_CALLED(nettle_aes256_encrypt)
CUWHY_NEVER_CALLED(nettle_aes256_set_encrypt_key)
CUWHY_NEVER_CALLED(nettle_hmac_sha1_digest)
CUWHY_NEVER_CALLED(nettle_hmac_sha1_set_key)
CUWHY_NEVER_CALLED(nettle_hmac_sha1_update)
CUWHY_NEVER_CALLED(nettle_pbkdf2_hmac_sha1)
