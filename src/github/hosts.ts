/** github.com, or an enterprise's own part of GitHub's cloud. Any other host is an Enterprise Server. */
export function isRunByGitHub(host: string): boolean {
  return /^([\w-]+\.)*(github|[\w-]+\.ghe)\.com$/i.test(host);
}
